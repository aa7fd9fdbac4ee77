import { once } from "node:events";
import { createServer } from "node:net";
import { brotliCompressSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileHttp } from "../../src/actions/http/http.ts";
import { Templates } from "../../src/actions/template.ts";
import { explain } from "../../src/base/errors.ts";
import { writeJson } from "../../src/json/exact.ts";
import { open, tool } from "../boundary/setup.js";
import { cases } from "../effort.js";
import { KEY, local, serve } from "./local.js";

const input = {
  page: { kind: "slug", default: "home" },
  maybe: { kind: "slug", optional: true },
  note: { kind: "raw", reason: "Only data.", default: "" },
  tags: { type: "array", items: { kind: "slug" }, default: [] },
};
const headers = { Authorization: "Bearer {{secrets.key}}", "x-user": "{{principal.id}}" };
const answering = (status, fields, body) => (_, response) => response.writeHead(status, fields).end(body);
const redirecting = (status, location) => (request, response) =>
  request.url === "/" ? response.writeHead(status, { location }).end() : response.end("arrived");
const says = (error, message) => ({ error, message: expect.stringMatching(message) });

test("each value is written for its place, and an absent one is left out", async () => {
  const { origin, seen } = await serve();
  const more = { ...input, file: { kind: "path" }, ref: { enum: ["a/b?c"] } };
  const http = {
    url: `${origin}/{{page}}/{{ref}}/{{file}}?v=1&m={{maybe}}&in=site:{{page}}`,
    query: { tag: "{{tags}}", n: 2 },
    headers: { ...headers, "x-maybe": "{{maybe}}" },
    body: { tags: "{{tags}}", maybe: "{{maybe}}" },
  };
  expect(await (await local({ input: more, http })).call({ file: "a b/c#.md", ref: "a/b?c", tags: ["x", "y"] })).toBe(
    "ok",
  );
  expect(seen).toMatchObject([
    {
      method: "POST",
      url: "/home/a%2Fb%3Fc/a%20b/c%23.md?v=1&in=site:home&tag=x&tag=y&n=2",
      headers: { authorization: `Bearer ${KEY}`, "x-user": "ann", "content-type": "application/json" },
      body: '{"tags":["x","y"]}',
    },
  ]);
  expect(seen[0].headers).not.toHaveProperty("x-maybe");
});

test("any text reaches a query value and a JSON body unchanged, and changes nothing else", async () => {
  const { origin, seen } = await serve();
  const { call } = await local({
    input,
    http: { url: `${origin}/find?a={{note}}&z=1`, query: { b: "{{note}}" }, body: { note: "{{note}}", fixed: 1 } },
  });
  const property = fc.asyncProperty(fc.oneof(fc.string(), fc.string({ unit: "binary" })), async (note) => {
    await call({ note });
    const request = seen.pop();
    const { pathname, searchParams } = new URL(request.url, origin);
    expect([pathname, ...searchParams]).toEqual(["/find", ["a", note], ["z", "1"], ["b", note]]);
    expect(JSON.parse(request.body)).toEqual({ note, fixed: 1 });
  });
  await fc.assert(property, { seed: 3, numRuns: cases(300), examples: [['&z=2#"}+%41\r\n'], ["{{secrets.key}}"]] });
});

test.each([".", "..", "a/../b", ""])("%j never stands in a path", async (step) => {
  const { origin, seen } = await serve();
  const { call } = await local({ input: { step: { enum: ["a.b", step] } }, http: { url: `${origin}/pages/{{step}}` } });
  expect(await call({ step: "a.b" })).toBe("ok");
  expect(await call({ step })).toMatchObject(says("denied", /did not run: step stands in a URL's path/));
  expect(seen).toHaveLength(1);
});

test.each([
  [{ url: "https://{{page}}.example.test/" }, /scheme, host or port/],
  [{ url: "https://example.test{{page}}" }, /scheme, host or port/],
  [{ url: "{{note}}" }, /would choose the host/],
  [{ url: "https://a:b@example.test/" }, /user name or password/],
  [{ url: "ftp://example.test/" }, /full URL/],
  [{ url: "https://example.test/{{note}}" }, /not a closed value/],
  [{ url: "https://example.test/{{maybe}}" }, /may be left out/],
  [{ url: "https://example.test/?{{page}}=1" }, /query's name/],
  [{ headers: { "x-note": "{{note}}" } }, /not a closed value/],
  [{ headers: { Host: "other.test" } }, /not a header that can be set here/],
  [{ headers: { "x-key": "a", "X-Key": "b" } }, /x-key is given twice/],
  [{ headers: { "Content-Type": "application/x-www-form-urlencoded" }, body: "{{note}}" }, /must be a JSON type/],
  [{ method: "GET", body: {} }, /has no body/],
  [{ method: "DELETE" }, /effect: write/],
  [{ allow: ["10.0.0.0/33"] }, /not an address range/],
])("%j stops start-up", async (http, message) => {
  await expect(local({ input, http: { url: "https://example.test/", ...http } })).rejects.toThrow(
    new RegExp(`toolbound.yaml:\\d+: .*${message.source}`),
  );
});

const JSON_TYPE = { "content-type": "application/problem+json; charset=utf-8" };
test.each([
  ["JSON keeps its digits", answering(200, JSON_TYPE, '\ufeff{"id":9007199254740993}'), '{"id":9007199254740993}'],
  ["other text stays text", answering(200, { "content-type": "text/plain" }, "[1]"), '"[1]"'],
  [
    "a charset is honoured",
    answering(200, { "content-type": "text/html; charset=ISO-8859-1" }, Buffer.from([0xe9])),
    '"é"',
  ],
  ["brotli is unpacked", answering(200, { "content-encoding": "br" }, brotliCompressSync("hi")), '"hi"'],
  ["no content is empty", answering(204, { ...JSON_TYPE, "content-encoding": "gzip" }), '""'],
])("%s", async (_, answer, json) => {
  const { origin } = await serve(answer);
  expect(writeJson(await (await local({ http: { url: origin } })).call())).toBe(json);
});

test.each([
  [
    answering(404, {}, "No such page."),
    "tool_failed",
    /ran and failed: the server answered 404 Not Found.\sNo such page/,
  ],
  [answering(502, {}, ""), "tool_failed", /may have run.*502/],
  [
    answering(200, { "content-encoding": "gzip" }, gzipSync("x".repeat(1e7))),
    "output_blocked",
    /larger than 50000 bytes/,
  ],
  [answering(200, { "content-encoding": "gzip" }, gzipSync("half").subarray(0, 12)), "tool_failed", /cut off/],
  [answering(200, {}, Buffer.from([1, 0, 2])), "output_blocked", /not text/],
  [(request) => request.socket.destroy(), "tool_failed", /may have run/],
  [(_, response) => response.write("slow"), "timeout", /may have run/],
  [redirecting(307, "/next"), "tool_failed", /PUT is never sent twice/],
  [redirecting(301, "/next"), "tool_failed", /PUT is never sent twice/],
])("a write that fails is sent once (%#)", async (answer, error, message) => {
  const { origin, seen } = await serve(answer);
  const { call } = await local({
    effect: "write",
    timeout: "2s",
    http: { url: origin, method: "PUT", body: {}, maxBytes: 50_000 },
  });
  expect(await call()).toMatchObject({ ...says(error, message), retry: false });
  expect(seen).toHaveLength(1);
});

test("a write that could not connect did not run", async () => {
  const { port, seen } = await serve();
  const { call } = await local({ effect: "write", http: { url: `https://127.0.0.1:${port}`, body: {} } });
  expect(await call()).toMatchObject({ ...says("unavailable", /did not run/), retry: true });
  expect(seen).toEqual([]);
});

test("a redirect within the origin is followed with its headers, and a 303 without the body", async () => {
  const { port, seen } = await serve(redirecting(303, "/next"));
  expect(await (await local({ http: { url: `http://localhost:${port}`, headers, body: {} } })).call()).toBe("arrived");
  expect(seen[1]).toMatchObject({ method: "GET", body: "", headers: { authorization: `Bearer ${KEY}` } });
});

test("a redirect to another origin needs hosts, and carries no credential", async () => {
  const other = await serve();
  const { origin } = await serve(redirecting(302, other.origin));
  expect(await (await local({ http: { url: origin, headers } })).call()).toMatchObject(
    says("tool_failed", /outside the allowed origins/),
  );
  expect(other.seen).toEqual([]);
  const { call } = await local({
    input: { link: { kind: "url", hosts: [origin, other.origin] } },
    http: { url: "{{link}}", headers },
  });
  expect(await call({ link: `${origin}/` })).toBe("ok");
  expect(JSON.stringify(other.seen)).not.toMatch(/authorization|x-user/);
});

test("a loop of redirects ends", async () => {
  const { origin, seen } = await serve(redirecting(302, "/"));
  expect(await (await local({ http: { url: origin } })).call()).toMatchObject(says("tool_failed", /5 before it/));
  expect(seen).toHaveLength(6);
});

test("a name that leads to loopback needs allow, on the first request and after a redirect", async () => {
  const inner = await serve();
  const named = `http://inner.localhost:${inner.port}`;
  const outer = await serve(redirecting(302, named));
  const schema = {
    type: "object",
    properties: { link: { type: "string", "x-kind": { kind: "url", hosts: [named, outer.origin] } } },
    required: ["link"],
  };
  const resolve = async () => [{ address: "127.0.0.1", family: 4 }];
  const fetching = (name, allow) =>
    tool({
      name,
      input: schema,
      output: { public: true },
      run: compileHttp({ url: "{{link}}", allow }, new Templates(schema), resolve),
    });
  const { chat } = open([fetching("strict", []), fetching("allowing", ["127.0.0.0/8"])]);
  expect((await chat.call("allowing", { link: named })).value).toBe("ok");
  expect((await chat.call("strict", { link: named })).rejection).toMatchObject(
    says("denied", /did not run: .*not public/),
  );
  expect((await chat.call("strict", { link: outer.origin })).rejection).toMatchObject(
    says("denied", /after a redirect, .*not public/),
  );
  expect(inner.seen).toHaveLength(1);
});

test("JSON whose type is named twice is still JSON", async () => {
  const { origin } = await serve(answering(200, { "content-type": ["application/json", "application/json"] }, "[1]"));
  expect(await (await local({ http: { url: origin } })).call()).toEqual([1]);
});

test("the log says why each of a host's addresses failed", async () => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  const twice = async () => [
    { address: "127.0.0.1", family: 4 },
    { address: "::ffff:127.0.0.1", family: 6 },
  ];
  const run = compileHttp({ url: `http://localhost:${port}` }, new Templates({ type: "object" }, []), twice);
  const failure = await run({}, { signal: new AbortController().signal }).catch((error) => error);
  expect(explain(failure)).toMatch(/ECONNREFUSED 127\.0\.0\.1:\d+; connect E\w+ ::ffff:127/);
});
