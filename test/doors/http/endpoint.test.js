import { once } from "node:events";
import { text } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { PATIENTLY } from "../../fixtures/processes.js";
import { scratch } from "../../scratch.js";
import { as, calling, connect, FLAVOURS, MODERN, modern, site, tool, waiting } from "./site.js";

const YES = { action: "accept", content: { approve: true } };
const FORMS = { elicitation: { form: {} } };
const until = (check) => vi.waitFor(check, PATIENTLY);
const pay = (paid = []) => tool("pay", { needsApproval: true, run: () => paid.push(1) });

describe.each(Object.keys(FLAVOURS))("the official client, %s", (flavour) => {
  test("lists, calls and hears progress", async () => {
    const steps = tool("steps", { run: (_args, { progress }) => progress({ progress: 1 }) ?? "done" });
    const { client, call } = await connect(flavour, (await site([steps])).url);
    expect((await client.listTools()).tools).toMatchObject([{ name: "steps" }]);
    const heard = [];
    const { content } = await call("steps", { onprogress: (update) => heard.push(update) });
    expect([content[0].text, heard]).toMatchObject(["done", [{ progress: 1 }]]);
  });

  test("cancels a call", async () => {
    const wait = waiting();
    const { call } = await connect(flavour, (await site([wait.tool])).url);
    const stop = new AbortController();
    const called = call("wait", { signal: stop.signal }).catch(() => "cancelled");
    await until(() => expect(wait.signals).toMatchObject([{ aborted: false }]));
    stop.abort();
    await until(() => expect(wait.signals[0].aborted).toBe(true));
    expect(await called).toBe("cancelled");
  });

  test("is asked for approval", async () => {
    const paid = [];
    const { call } = await connect(flavour, (await site([pay(paid)])).url, { answer: () => YES });
    expect([(await call("pay")).isError, paid]).toEqual([undefined, [1]]);
  });

  test("hears that the list has changed", async () => {
    let announce;
    const live = { name: "t", current: tool("t"), sensitive: [], watch: (listener) => (announce = listener) };
    const onChanged = vi.fn();
    await connect(flavour, (await site([live])).url, { onChanged });
    await vi.waitFor(() => expect(announce() ?? onChanged).toHaveBeenCalled(), { timeout: 20_000, interval: 700 });
  });

  test("may reach another replica with each request", async () => {
    const state = scratch();
    const once = tool("once", { limits: [{ calls: 1, per: "1h" }] });
    const replicas = [await site([once], {}, { state }), await site([once], {}, { state })];
    let turn = 0;
    const balanced = (_url, init) => fetch(replicas[turn++ % 2].url, init);
    const { call } = await connect(flavour, replicas[0].url, { fetch: balanced });
    expect((await call("once")).isError).toBeUndefined();
    expect((await call("once")).content[0].text).toContain("limit_exceeded");
  });
});

test("answers in plain JSON when it needs no stream, or the client takes none", async () => {
  const { post } = await site([tool("t", { run: (_args, { progress }) => progress({ progress: 1 }) ?? "done" })]);
  const tracked = calling("t", { _meta: { progressToken: 1 } });
  const answers = [await post(calling("t")), await post(tracked, { accept: "application/json" }), await post(tracked)];
  expect(answers.map(({ headers }) => headers["content-type"])).toEqual([
    "application/json",
    "application/json",
    "text/event-stream",
  ]);
});

describe("headers against the body", () => {
  const input = { type: "object", properties: { zone: { type: "integer", "x-mcp-header": "Zone" } } };
  const [message, headers] = modern("tools/call", { name: "t", arguments: { zone: 7 } });

  test.each([
    [{ "mcp-protocol-version": undefined }, "MCP-Protocol-Version"],
    [{ "mcp-protocol-version": "2025-11-25" }, "MCP-Protocol-Version"],
    [{ "mcp-method": undefined }, "Mcp-Method"],
    [{ "mcp-method": "tools/list" }, "Mcp-Method"],
    [{ "mcp-name": undefined }, "Mcp-Name"],
    [{ "mcp-name": "T" }, "Mcp-Name"],
    [{ "mcp-name": ["t", "other"] }, "Mcp-Name"],
    [{ "mcp-name": "=?base64?d!A==?=" }, "Mcp-Name"],
    [{ "mcp-param-zone": "8" }, "Mcp-Param-Zone"],
  ])("%j is refused", async (change, name) => {
    const run = vi.fn();
    const { post } = await site([tool("t", { input, run })]);
    expect((await post(message, { ...headers, "mcp-name": "=?base64?dA==?=", "mcp-param-zone": "7.0" })).status).toBe(
      200,
    );
    const error = { code: -32020, message: expect.stringContaining(name) };
    expect(await post(message, { ...headers, ...change })).toMatchObject({ status: 400, id: 1, error });
    expect(run).toHaveBeenCalledOnce();
  });

  test("a legacy body cannot hide behind other headers", async () => {
    const { post } = await site([tool("t")]);
    expect((await post(calling("t"), { "mcp-name": "t" })).status).toBe(200);
    expect((await post(calling("t"), { "mcp-name": "other" })).error.code).toBe(-32020);
    expect((await post(calling("t"), { "mcp-protocol-version": MODERN })).error.code).toBe(-32602);
    expect((await post(calling("t"), { "mcp-protocol-version": "1999-01-01" })).error.code).toBe(-32022);
  });
});

test.each([
  ["a batch", [JSON.stringify([calling("t")])], 400, "Batches"],
  ["a call without an id", [{ ...calling("t"), id: undefined }], 400, "must have an id"],
  ["bytes that are not UTF-8", [Buffer.from([0x7b, 0xff])], 400, "UTF-8"],
  ["a form", [calling("t"), { "content-type": "text/plain" }], 415, "Content-Type"],
  ["an unknown modern method", modern("ping"), 404, "Method not found"],
  ["an unknown legacy method", [{ id: 1, method: "nothing" }], 200, "Method not found"],
  ["an unknown version", modern("tools/list", {}, "2099-01-01"), 400, "Unsupported"],
  ["DELETE", [undefined, {}, { method: "DELETE" }], 405, "POST"],
  ["another path", [calling("t"), {}, { path: "/" }], 404, "/mcp"],
])("refuses %s", async (_name, args, status, words) => {
  const { post } = await site([tool("t")]);
  expect((await post(calling("t"))).result).toBeDefined();
  expect(await post(...args)).toMatchObject({ status, error: { message: expect.stringContaining(words) } });
});

describe("a legacy session", () => {
  test.each([
    ["POST", { method: "notifications/initialized" }, 202],
    ["GET", undefined, 200],
  ])("needs a known version on a %s that holds no request", async (method, message, status) => {
    const { open, post, session } = await site([]);
    const ours = await session();
    const under = (version) => [message, { ...ours, "mcp-protocol-version": version }, { method }];
    expect((await open(...under("2025-11-25"))).destroy().statusCode).toBe(status);
    expect(await post(...under("1999-01-01"))).toMatchObject({ status: 400, error: { code: -32022 } });
  });

  test("takes an answer only from its own principal and client", async () => {
    const paid = [];
    const { open, post, session } = await site([pay(paid)]);
    const [ann, annElsewhere, bob] = await Promise.all(["ann", "ann", "bob"].map((name) => session(as(name), FORMS)));
    const stream = await open(calling("pay"), ann);
    const { id } = JSON.parse(/data: (.*)/.exec(await once(stream, "data"))[1]);
    const statuses = [];
    for (const who of [bob, as("bob"), { ...ann, ...as("bob") }, annElsewhere])
      statuses.push((await post({ id, result: YES }, who)).status);
    expect([statuses, paid]).toEqual([[202, 202, 404, 202], []]);
    await post({ id, result: YES }, ann);
    await until(() => expect(paid).toEqual([1]));
  });

  test("cancels only its own call, and leaving cancels none", async () => {
    const wait = waiting();
    const { post, session } = await site([wait.tool]);
    const [one, other] = [await session(), await session()];
    const leave = new AbortController();
    const left = post(calling("wait"), one, { signal: leave.signal }).catch(() => {});
    await until(() => expect(wait.signals).toHaveLength(1));
    leave.abort();
    await left;
    const cancel = { method: "notifications/cancelled", params: { requestId: 1 } };
    for (const who of [other, {}]) await post(cancel, who);
    expect(wait.signals[0].aborted).toBe(false);
    await post(cancel, one);
    expect(wait.signals[0].aborted).toBe(true);
  });

  test("leaves a question to the other channels when its client goes", async () => {
    const { open, session, records, boundary } = await site([pay()]);
    (await open(calling("pay"), await session({}, FORMS))).destroy();
    await until(() => expect(JSON.stringify(records)).toContain("approval_required"));
    expect(await boundary.approvals.list()).toHaveLength(1);
  });
});

test("refuses calls beyond the limit at once, and keeps room for other principals", async () => {
  const wait = waiting();
  const tokens = ["ann", "bob", "cy"].map((name) => ({ token: `token-of-${name}`, principal: name }));
  const { post } = await site([wait.tool], { maxCalls: 2, auth: { tokens } });
  const send = (name) => post(calling("wait"), as(name));
  const held = [send("ann"), send("bob")];
  await until(() => expect(wait.signals).toHaveLength(2));
  expect([await send("ann"), await send("cy")]).toMatchObject([
    { status: 429 },
    { status: 503, headers: { "retry-after": "1" } },
  ]);
  wait.finish();
  await Promise.all(held);
  expect((await send("ann")).status).toBe(200);
});

test("closing ends the streams, and answers the calls in flight in full", async () => {
  const wait = waiting();
  const large = "x".repeat(12_000_000);
  const { open, post, close } = await site([wait.tool, tool("large", { run: () => large })]);
  const stream = await open(...modern("subscriptions/listen", { notifications: {} }));
  const unread = await open(calling("large"));
  const held = post(calling("wait"));
  await until(() => expect(wait.signals).toHaveLength(1));
  const closed = close();
  expect(await text(stream)).toContain('"resultType":"complete"');
  await expect(post(calling("wait"), {}, { agent: false })).rejects.toThrow("ECONNREFUSED");
  wait.finish();
  expect((await held).result.content[0].text).toBe("finished");
  expect((await text(unread)).length).toBeGreaterThan(large.length);
  await closed;
});
