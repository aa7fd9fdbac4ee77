import { text } from "node:stream/consumers";
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { decodeJwt, decodeProtectedHeader, exportJWK, SignJWT, UnsecuredJWT } from "jose";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../listen.js";
import { AUDIENCE, authority, bearer, guarded, KEY, newKey, OTHER_KEY } from "./authority.js";
import { calling, tool } from "./site.js";

const resigned = (token, change, key = KEY, header = {}) =>
  new SignJWT({ ...decodeJwt(token), ...change })
    .setProtectedHeader({ ...decodeProtectedHeader(token), ...header })
    .sign(key);

test.each([
  [
    "for another audience",
    (_good, issuer) => issuer.token({ resource: "https://other.example.com" }),
    "another audience",
  ],
  ["from another issuer with the same key", async () => (await authority()).token(), "another issuer"],
  ["that is unsigned", (good) => new UnsecuredJWT(decodeJwt(good)).encode(), "not a JWT that the issuer signed"],
  ["signed with another key", (good) => resigned(good, {}, OTHER_KEY), "not a JWT that the issuer signed"],
  ["with an unknown key id", (good) => resigned(good, {}, OTHER_KEY, { kid: "new" }), "not a JWT"],
  ["signed with a shared secret", (good) => resigned(good, {}, new Uint8Array(32), { alg: "HS256" }), "not a JWT"],
  ["that is no JWT", () => "opaque", "not a JWT"],
  ["with no expiry", (good) => resigned(good, { exp: undefined }), "no expiry"],
  ["that is not valid yet", (good) => resigned(good, { nbf: 2 ** 32 }), "not valid yet"],
  ["with no subject", (good) => resigned(good, { sub: undefined }), "has no sub"],
  ["that expired a second ago", (good) => resigned(good, { exp: Date.now() / 1000 - 1 }), "has expired"],
  ["of another type", (good) => resigned(good, {}, KEY, { typ: "logout+jwt" }), "not an access token"],
  ["bound to a key", (good) => resigned(good, { cnf: { jkt: "a" } }), "bound to a key"],
])("refuses a token %s", async (_name, make, words) => {
  const issuer = await authority();
  const { post } = await guarded(issuer);
  const good = await issuer.token();
  expect((await post(calling("who"), bearer(good))).status).toBe(200);
  expect(await post(calling("who"), bearer(await make(good, issuer)))).toMatchObject({
    status: 401,
    headers: { "www-authenticate": expect.stringContaining('error="invalid_token"') },
    error: { message: expect.stringContaining(words) },
  });
});

test("refuses a token once it has expired, though it passed before", async () => {
  const issuer = await authority({ seconds: 30 });
  const { post } = await guarded(issuer);
  const token = bearer(await issuer.token());
  expect((await post(calling("who"), token)).status).toBe(200);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await post(calling("who"), token)).toMatchObject({
    status: 401,
    error: { message: expect.stringContaining("expired") },
  });
});

test("makes the principal of stable claims, or of those that are named", async () => {
  const issuer = await authority({ claims: { customer_id: 7, id: "root", scopes: ["admin"], large: 2 ** 60 } });
  const token = bearer(await issuer.token());
  const [all, named] = [await guarded(issuer), await guarded(issuer, { claims: { customer: "customer_id" } })];
  expect(await all.call("who", token)).toEqual({
    id: "ann",
    sub: "ann",
    client_id: "ann",
    customer_id: 7,
    scopes: ["read"],
  });
  expect(await named.call("who", token)).toEqual({ id: "ann", customer: 7, scopes: ["read"] });
});

test("says where its metadata is, and which scopes are lacking", async () => {
  const issuer = await authority();
  const { post } = await guarded(issuer, { scopes: ["read"] });
  const path = "/.well-known/oauth-protected-resource/mcp";
  const hint = `resource_metadata="https://mcp.example.com${path}"`;
  const challenge = async (name, headers) => {
    const answer = await post(calling(name), { host: "mcp.example.com", ...headers });
    return [answer.status, answer.headers["www-authenticate"]];
  };
  const having = async (scope) => bearer(await issuer.token({ scope }));
  expect(await challenge("admin", await having("read admin"))).toEqual([200, undefined]);
  expect(await challenge("who", { authorization: undefined })).toEqual([401, `Bearer ${hint}, scope="read"`]);
  expect(await challenge("who", await having("admin"))).toEqual([
    403,
    `Bearer error="insufficient_scope", ${hint}, scope="read"`,
  ]);
  expect(await challenge("admin", await having("read"))).toEqual([
    403,
    `Bearer error="insufficient_scope", ${hint}, scope="read admin"`,
  ]);
  expect(await post(undefined, { authorization: undefined }, { method: "GET", path })).toMatchObject({
    resource: AUDIENCE,
    authorization_servers: [issuer.issuer],
    scopes_supported: ["read"],
  });
});

test("takes a new token from an issuer whose clock is a little ahead", async () => {
  const issuer = await authority();
  const { call } = await guarded(issuer);
  const token = await resigned(await issuer.token(), { nbf: Math.floor(Date.now() / 1000) + 4 }, KEY, { typ: "JWT" });
  expect((await call("who", bearer(token))).id).toBe("ann");
});

test.each([
  ["admin", { admin: ["write"], write: ["read", "admin"] }, ["all", "edit", "view"]],
  ["write", { admin: ["write"], write: ["read"] }, ["edit", "view"]],
  ["read", { admin: ["write"], write: ["read"] }, ["view"]],
  ["read write:* constructor", {}, ["view"]],
  ["admin", undefined, undefined],
])("the scope %s, with implies %j, reaches %j", async (scope, implies, reached) => {
  const issuer = await authority();
  const needs = Object.entries({ all: "admin", edit: "write", view: "read" });
  const tools = needs.map(([name, needed]) => tool(name, { scopes: [needed] }));
  const { post } = await guarded(issuer, { scopes: ["read"], implies }, tools);
  const token = bearer(await resigned(await issuer.token(), { scope }));
  const { result } = await post({ id: 1, method: "tools/list" }, token);
  expect(result?.tools.map(({ name }) => name)).toEqual(reached);
  for (const [name] of needs)
    expect((await post(calling(name), token)).status).toBe(reached?.includes(name) ? 200 : 403);
});

test("lets the official client find the issuer and sign in", async () => {
  const { url } = await guarded(await authority(), { audience: "gateway" });
  const authProvider = new ClientCredentialsProvider({ clientId: "bob", clientSecret: "secret" });
  const client = new Client({ name: "test", version: "1.0.0" });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
  expect(JSON.parse((await client.callTool({ name: "who" })).content[0].text).id).toBe("bob");
});

test("answers 503 while the issuer is down, and works when it is back", async () => {
  const issuer = await authority();
  const token = bearer(await issuer.token());
  issuer.down = true;
  const { post } = await guarded(issuer);
  expect((await post(calling("who"), token)).status).toBe(503);
  issuer.down = false;
  await vi.waitFor(async () => expect((await post(calling("who"), token)).status).toBe(200), {
    timeout: 20_000,
    interval: 300,
  });
});

test("exchanges each caller's token for a secret of their own, and never hands on the caller's", async () => {
  const asked = [];
  let mint = (subject) => `minted-for-${decodeJwt(subject).sub}`;
  const { url: tokenUrl } = await listen(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    asked.push(form);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ access_token: mint(form.subject_token), token_type: "Bearer", expires_in: 600 }));
  });
  const issuer = await authority();
  const seen = [];
  const api = tool("api", { secrets: ["api"], run: (_args, { secrets }) => seen.push(secrets.api) });
  const oauth = { tokenUrl, clientId: "gateway", clientSecret: "client-secret", exchange: true, audience: "billing" };
  const { call, boundary, records } = await guarded(issuer, {}, [api], { secrets: { api: { oauth } } });
  const [ann, bob] = [await issuer.token(), await issuer.token({ name: "bob" })];
  for (const token of [ann, bob, ann]) await call("api", bearer(token));
  expect(seen).toEqual(["minted-for-ann", "minted-for-bob", "minted-for-ann"]);
  const grant_type = "urn:ietf:params:oauth:grant-type:token-exchange";
  expect(asked).toMatchObject([{ grant_type, subject_token: ann, audience: "billing" }, { subject_token: bob }]);

  mint = (subject) => subject;
  expect((await call("api", bearer(await issuer.token()))).error).toBe("unavailable");
  expect((await boundary.conversation({ principal: { id: "ann" } }).call("api")).rejection.error).toBe("unavailable");
  await boundary.close();
  expect(seen).toHaveLength(3);
  expect(JSON.stringify(records)).toMatch(/gave back the caller's own.*no caller's token to exchange/);
  expect(JSON.stringify(records)).not.toContain("eyJ");
});

const unnamed = (key, exp = "1h") =>
  new SignJWT({ sub: "ann", iss: "https://login.example.com", aud: AUDIENCE })
    .setProtectedHeader({ alg: "RS256" })
    .setExpirationTime(exp)
    .sign(key);

test("tries each of the issuer's keys on a token that names none", async () => {
  const keys = (await Promise.all([KEY, OTHER_KEY].map(exportJWK))).map(({ kty, n, e }) => ({ kty, n, e }));
  const { url: jwksUrl } = await listen((_request, response) => response.end(JSON.stringify({ keys })));
  const { call } = await guarded({ issuer: "https://login.example.com" }, { jwksUrl });
  const who = async (...how) => call("who", bearer(await unnamed(...how)));
  for (const key of [KEY, OTHER_KEY]) expect((await who(key)).id).toBe("ann");
  expect((await who(OTHER_KEY, 1)).message).toContain("has expired");
  expect((await who(await newKey())).message).toContain("is not a JWT that the issuer signed");
});

test("asks for keys that cannot be read once a second", async () => {
  let asked = 0;
  const { url: jwksUrl } = await listen((_request, response) => response.writeHead(500).end(String(++asked)));
  const { post } = await guarded({ issuer: "https://login.example.com" }, { jwksUrl });
  const headers = bearer(await unnamed(KEY));
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  for (const [ms, times] of [
    [0, 1],
    [999, 1],
    [1, 2],
  ]) {
    vi.setSystemTime(Date.now() + ms);
    expect([(await post(calling("who"), headers)).status, asked]).toEqual([503, times]);
  }
});
