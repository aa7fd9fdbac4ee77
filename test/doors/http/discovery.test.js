import { expect, test } from "vitest";
import { keysUrlOf } from "../../../src/doors/http/discovery.ts";
import { listen } from "./authority.js";

/** An issuer at `/tenant`, with metadata at one path. */
async function issuerWith(path, change = () => ({})) {
  const { url } = await listen((request, response) => {
    if (request.url !== path) return response.writeHead(404).end();
    response.end(JSON.stringify({ issuer, jwks_uri: `${issuer}/keys`, ...change(issuer) }));
  });
  const issuer = `${url}/tenant`;
  return issuer;
}

const USUAL = "/tenant/.well-known/openid-configuration";

test.each(["/.well-known/oauth-authorization-server/tenant", "/.well-known/openid-configuration/tenant", USUAL])(
  "finds metadata at %s",
  async (path) => {
    const issuer = await issuerWith(path);
    expect((await keysUrlOf(issuer, 5000)).href).toBe(`${issuer}/keys`);
  },
);

test.each([
  [(issuer) => ({ issuer: `${issuer}/` }), /is for the issuer http:.*\/tenant\/\. Write issuer exactly/],
  [() => ({ jwks_uri: undefined }), /has no jwks_uri/],
  [() => ({ jwks_uri: "http://keys.invalid" }), /jwks_uri must be an https URL/],
])("says why metadata is of no use: %#", async (change, why) => {
  await expect(keysUrlOf(await issuerWith(USUAL, change), 5000)).rejects.toThrow(why);
});
