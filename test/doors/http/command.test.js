import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { toolbound } from "../../command.js";
import { PATIENTLY } from "../../fixtures/processes.js";
import { scratch } from "../../scratch.js";
import { startCold } from "../../warm/cold.js";
import { startGateway } from "./gateway.js";
import { calling, speaking } from "./site.js";

const dist = (name) => JSON.stringify(new URL(`../../../dist/${name}.js`, import.meta.url));

// Its tool reports progress at once, and answers after the time that the call names.
const SLOW_SERVER = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
require("node:readline").createInterface(process.stdin).on("close", () => process.exit()).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} } } });
  if (method === "tools/list") send({ id, result: { tools: [{ name: "slow", inputSchema: { type: "object", properties: { ms: {} } } }] } });
  if (method !== "tools/call") return;
  send({ method: "notifications/progress", params: { progressToken: params._meta.progressToken, progress: 1 } });
  setTimeout(send, params.arguments.ms, { id, result: { content: [{ type: "text", text: "finished" }] } });
});`;
const SLOW = {
  servers: { up: { command: process.execPath, args: ["slow.cjs"] } },
  tools: { slow: { from: "up", effect: "read" } },
};
/** It takes longer than the clean-up after a signal would wait. */
const TRACKED = calling("slow", { arguments: { ms: 2000 }, _meta: { progressToken: 1 } });

const policy = (rules) =>
  join(
    scratch({ "slow.cjs": SLOW_SERVER, "toolbound.yaml": JSON.stringify({ version: 1, tools: {}, ...rules }) }),
    "toolbound.yaml",
  );

async function started(rules, env) {
  const gateway = await startGateway(policy(rules), env);
  onTestFinished(gateway.stop);
  return { ...gateway, ...speaking(gateway.url) };
}

test("says where the token is and never what it is, and on SIGTERM finishes the call in flight", async () => {
  startCold();
  const { said, open, stop } = await started(SLOW);
  await vi.waitFor(() => expect(said()).toContain("http.token"), PATIENTLY);
  const token = readFileSync(/token is in (.*)/.exec(said())[1], "utf8").trim();
  const stream = await open(TRACKED, { authorization: `Bearer ${token}` });
  const exited = stop();
  expect(await text(stream)).toContain("finished");
  expect(await exited).toBe(0);
  expect(said()).not.toContain(token);
});

test("serveHttp finishes its calls too, and then lets the signal take its course", async () => {
  const script = `
    const { createBoundary } = await import(${dist("index")});
    const { serveHttp } = await import(${dist("mcp")});
    const { loadPolicy } = await import(${dist("policy/index")});
    console.log((await serveHttp(createBoundary(await loadPolicy(process.argv[1])), { port: 0 })).url);`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, policy({ ...SLOW, auth: "none" })]);
  onTestFinished(() => child.kill());
  const exited = once(child, "exit");
  const stream = await speaking(String(await once(child.stdout, "data")).trim()).open(TRACKED);
  child.kill("SIGTERM");
  expect(await text(stream)).toContain("finished");
  expect(await exited).toEqual([null, "SIGTERM"]);
});

test("takes tokens, hosts and scopes from the policy", async () => {
  const { post } = await started(
    {
      ...SLOW,
      tools: { slow: { ...SLOW.tools.slow, scopes: ["ops"] } },
      auth: { tokens: [{ token: `\${ANN}`, principal: { id: "ann" } }] },
      http: { allowedHosts: ["mcp.example.com"] },
    },
    { ANN: "token-of-ann" },
  );
  expect((await post({ id: 1, method: "tools/list" }, { host: "mcp.example.com" })).result).toEqual({ tools: [] });
  expect((await post(TRACKED)).error.message).toContain("the scopes ops");
});

test.each([
  [["--http", "0.0.0.0:0"], { auth: "none" }, "auth: none is for loopback only"],
  [["--http", "localhost"], {}, "--http takes [HOST:]PORT"],
  [["--http", "0"], { auth: null }, "toolbound.yaml:1"],
  [[], { conversation: { header: "x-thread" } }, "On stdio there are no headers"],
])("serve %j does not start with %j", async (args, rules, message) => {
  const ran = await toolbound(["serve", ...args, "--config", policy(rules)]);
  expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("on stdio too, a call must name its conversation", async () => {
  const calls = [
    calling("slow", { arguments: { ms: 100 }, _meta: { progressToken: 1, thread: "a" } }),
    { ...TRACKED, id: 2 },
  ];
  const input = calls.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  const { stdout } = await toolbound(["serve", "--config", policy({ ...SLOW, conversation: { meta: "thread" } })], {
    input,
  });
  expect(stdout).toMatch(/"id":1,.*finished/);
  expect(stdout).toMatch(/"id":2,.*thread in _meta must name the conversation/);
});

test("importing toolbound/mcp does not load HTTP", () => {
  const script = `await import(${dist("mcp")}); console.log(process.moduleLoadList.includes("NativeModule http"));`;
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" })).toBe("false\n");
});
