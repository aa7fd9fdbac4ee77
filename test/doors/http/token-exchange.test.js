import { jwtVerify } from "jose";
import { expect, test } from "vitest";
import { serveHttp } from "../../../src/mcp.ts";
import { legacyServer } from "../../actions/upstream/http-servers.js";
import { openPolicy } from "../../policy/setup.js";
import { AUDIENCE, authority, bearer, PUBLIC_KEY } from "./authority.js";
import { speaking } from "./site.js";

test("a real authorization server exchanges the caller's token for one that is upstream's alone", async () => {
  const [{ issuer, token }, upstream] = [await authority(), await legacyServer()];
  const oauth = { tokenUrl: `${issuer}/token`, clientId: "gateway", clientSecret: "secret", scopes: ["read"] };
  const { boundary } = await openPolicy(
    JSON.stringify({
      version: 1,
      auth: { oauth: { issuer, audience: AUDIENCE } },
      secrets: { up: { oauth: { ...oauth, exchange: true } } },
      servers: { up: { url: upstream.url, headers: { authorization: "Bearer {{secrets.up}}" } } },
      tools: { echo: { from: "up", effect: "read" } },
    }),
  );
  const gateway = await serveHttp(boundary, { port: 0 });
  const { call } = speaking(gateway.url);
  const [ann, bob] = [await token(), await token({ name: "bob" })];
  const answers = [await call("echo", bearer(ann)), await call("echo", bearer(bob))];
  await gateway.close();

  expect(answers).toEqual([{}, expect.objectContaining({ error: "unavailable" })]);
  const claimsOf = async ({ headers }) => (await jwtVerify(headers.authorization.slice(7), PUBLIC_KEY)).payload;
  expect(await Promise.all(upstream.sent("tools/call").map(claimsOf))).toMatchObject([
    { sub: "ann", client_id: "gateway", aud: upstream.url, scope: "read" },
  ]);
  expect(await claimsOf(upstream.sent("tools/list")[0])).toMatchObject({ sub: "gateway" });
  for (const own of [ann, bob]) expect(JSON.stringify(upstream.requests)).not.toContain(own);
});
