import { expect, test } from "vitest";
import { PATIENTLY } from "../../fixtures/processes.js";
import { MODERN, rawClient } from "../../fixtures/raw-client.js";
import { scriptedServer } from "../../fixtures/servers.js";
import { gateway, library, rejectionOf } from "./rig.js";

const text = (value) => [{ type: "text", text: value }];
const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";

test.each([
  ["2024-11-05", "2024-11-05"],
  ["2025-06-18", "2025-06-18"],
  ["2026-07-28", "2025-11-25"],
])("initialize with %s agrees on %s", async (protocolVersion, agreed) => {
  expect((await library().request("initialize", { protocolVersion })).result.protocolVersion).toBe(agreed);
});

test("only tools pass", async () => {
  const client = rawClient(gateway(scriptedServer(), ["echo"]));
  for (const opening of [
    await client.request("initialize", {}),
    await client.request("server/discover", { _meta: MODERN }),
  ]) {
    expect(opening.result.capabilities).toEqual({ tools: { listChanged: true } });
    expect(opening.result).not.toHaveProperty("instructions");
  }
  for (const method of ["resources/list", "resources/read", "prompts/list", "completion/complete", "constructor"]) {
    expect((await client.request(method, {})).error.code).toBe(-32601);
  }
  expect((await client.request("ping")).result).toEqual({});
});

test("each value takes the shape that the client's era can read", async () => {
  const client = library();
  const result = async (...call) => (await client.call(...call)).result;
  expect(await result("who")).toEqual({ content: text("ann") });
  expect(await result("big_number")).toEqual({ content: text('{"id":9223372036854775808}') });
  expect(await result("image")).toEqual({ content: [{ type: "image", mimeType: "image/png", data: "AAAA" }] });
  expect(await result("point")).toEqual({ content: text('{"x":1}'), structuredContent: { x: 1 } });
  expect(await result("list")).toEqual({ content: text("[1,2]") });
  const modern = { content: text("[1,2]"), structuredContent: [1, 2], resultType: "complete" };
  expect(await result("list", {}, MODERN)).toEqual(modern);
  expect(Object.keys(await result("point", { y: 1 }))).toEqual(["content", "isError"]);
  expect(rejectionOf(await client.call("circle"))).toMatchObject({ error: "output_blocked", retry: false });
});

test("progress rises, keeps its token's digits and stops with the call", async () => {
  const client = library();
  const token = '"progressToken":9007199254740993';
  client.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"steps","_meta":{${token}}}}`);
  expect(await client.nextLine()).toContain(`{${token},"progress":1}`);
  expect(await client.nextLine()).toContain(`{${token},"progress":2}`);
  expect((await client.next()).id).toBe(1);
  expect(await client.say("wait", { ms: 50 })).toBe("waited");
});

test("an open id cannot be used again, and a cancelled call is never answered", async () => {
  const client = library();
  const call = { id: 1, method: "tools/call", params: { name: "wait", arguments: { ms: 50_000 } } };
  client.send(call);
  client.send({ method: "notifications/cancelled", params: { requestId: "1" } });
  await client.say("who");
  client.send(call);
  expect((await client.next()).error.message).toContain("still open");
  client.send({ method: "notifications/cancelled", params: { requestId: 1 } });
  await expect.poll(() => client.log().filter(({ outcome }) => outcome), PATIENTLY).toHaveLength(2);
  expect(await client.say("who")).toBe("ann");
});

test("a modern client hears of changes only where it asked", async () => {
  const client = rawClient(gateway(scriptedServer(), ["echo", "change"]));
  for (const [id, notifications, agreed] of [
    ["tools", { toolsListChanged: true, promptsListChanged: true }, { toolsListChanged: true }],
    ["prompts", { promptsListChanged: true }, {}],
    ["dropped", { toolsListChanged: true }, { toolsListChanged: true }],
  ]) {
    client.send({ id, method: "subscriptions/listen", params: { _meta: MODERN, notifications } });
    expect((await client.next()).params).toEqual({ _meta: { [SUBSCRIPTION]: id }, notifications: agreed });
  }
  client.send({ method: "notifications/cancelled", params: { requestId: "dropped" } });
  const messages = [await client.call("change", { text: '{"name":"echo"}' }, MODERN), await client.next()];
  expect(messages.find(({ method }) => method)).toMatchObject({
    method: "notifications/tools/list_changed",
    params: { _meta: { [SUBSCRIPTION]: "tools" } },
  });
  await client.end();
  for (const id of ["tools", "prompts"]) {
    expect(await client.next()).toMatchObject({ id, result: {} });
    expect(await client.next()).toMatchObject({ method: "notifications/cancelled", params: { requestId: id } });
  }
  await expect(client.next()).rejects.toThrow("output ended");
});

test("upstream gets a rebuilt call, and its digits arrive unchanged", async () => {
  const client = rawClient(gateway(scriptedServer(), ["write", "received"]));
  const result = '{"content":[],"structuredContent":{"id":9007199254740993}}';
  const params = { name: "write", arguments: { text: `{"jsonrpc":"2.0","id":$ID,"result":${result}}` } };
  client.send({ id: 1, method: "tools/call", params: { ...params, _meta: { token: "x" }, requestState: "x" } });
  expect(await client.nextLine()).toBe(`{"jsonrpc":"2.0","id":1,"result":${result}}`);
  expect(JSON.parse(await client.say("received")).at(-2).params).toEqual(params);
});

test("a very large result fails alone, with advice", async () => {
  const client = rawClient(gateway(scriptedServer(), ["large"]));
  const rejection = rejectionOf(await client.call("large", { bytes: 20 * 2 ** 20 }));
  expect(rejection).toMatchObject({ error: "output_blocked", message: expect.stringContaining("Ask for less") });
  expect(await client.say("large", { bytes: 2 })).toBe("xx");
});
