import { expect, test, vi } from "vitest";
import { started } from "./rig.js";

/** A modern server on stdio that ends its first subscription with `ending`, and has one more tool after it. */
const script = (ending) => `
let subscriptions = 0;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "initialize") send({ id, error: { code: -32601, message: "no" } });
  if (method === "server/discover")
    send({ id, result: { supportedVersions: ["2026-07-28"], capabilities: { tools: { listChanged: true } } } });
  if (method === "tools/list") send({ id, result: { tools: [{ name: "after" + subscriptions }] } });
  if (method === "subscriptions/listen" && ++subscriptions === 1) send(${ending});
});`;

test.each([
  "{ id, result: {} }",
  '{ id, error: { code: -32603, message: "busy" } }',
  '{ method: "notifications/cancelled", params: { requestId: id } }',
])("a subscription that ends with %s is renewed, and the list is read again", async (ending) => {
  const { lists } = await started({ command: process.execPath, args: ["-e", script(ending)] });
  await vi.waitFor(() => expect(lists).toEqual([["after1"], ["after2"]]), { timeout: 4000 });
});
