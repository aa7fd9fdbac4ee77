// node --expose-gc load.js FOLDER OPTIONS: makes mixed calls, checks every answer, and prints what it saw as JSON.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createBoundary, defineTool, ToolError } from "../../dist/index.js";
import { loadPolicy } from "../../dist/policy/index.js";
import { answerFor, argumentsFor, NAME } from "../gateway/order.js";

const WIDTH = 64;
const PRINCIPALS = 200;
const SAMPLES = 10;

const folder = process.argv[2];
const { calls, ...logOptions } = JSON.parse(process.argv[3]);
const upstream = {
  command: process.execPath,
  args: [fileURLToPath(new URL("../gateway/upstream.js", import.meta.url))],
};
const policy = {
  version: 1,
  state: "state",
  servers: { upstream },
  tools: { [NAME]: { from: "upstream", effect: "read" } },
};
writeFileSync(join(folder, "toolbound.yaml"), JSON.stringify(policy));
const options = await loadPolicy(join(folder, "toolbound.yaml"));

let runs = 0;
const input = { type: "object", properties: { n: { type: "integer", minimum: 0 } }, required: ["n"] };
function tool(name, rules, result = ({ n }) => [{ id: n + 1 }]) {
  const run = (args) => {
    runs++;
    return result(args);
  };
  return defineTool({ name, description: "A part of the load.", effect: "read", input, run, ...rules });
}
const boundary = createBoundary({
  ...options,
  audit: { ...options.audit, ...logOptions },
  tools: [
    ...options.tools,
    tool("read", {}),
    tool("list", {}),
    tool("guarded", { authorize: () => false }),
    tool("metered", { limits: [{ sum: "n", max: 1e9, per: "5s" }] }),
    tool("spent", { limits: [{ calls: 1, per: "1d" }] }),
    tool("cancel", { effect: "write", afterUntrusted: { origin: { n: ["list:[].id"] } } }),
    tool("pay", { effect: "write", needsApproval: true }),
    tool("fail", {}, () => Promise.reject(new ToolError("There is no such order."))),
    tool("crash", { effect: "write", afterUntrusted: "allow" }, () => Promise.reject(new Error("It broke."))),
    tool("hang", { timeout: "5ms" }, () => new Promise(() => {})),
  ],
});

let made = 0;
const answers = {};
async function call(chat, name, args, ...expected) {
  made++;
  const outcome = await chat.call(name, args);
  const answer = outcome.ok ? "ok" : outcome.rejection.error;
  if (!expected.includes(answer)) throw new Error(`${name} gave ${JSON.stringify(outcome)}, not ${expected}.`);
  answers[answer] = (answers[answer] ?? 0) + 1;
  return outcome.value ?? outcome.rejection;
}

async function converse(n) {
  const principal = { id: `user-${(n >> 1) % PRINCIPALS}` };
  const chat = boundary.conversation({ id: n % 2 ? `chat-${n}` : undefined, principal });
  for (let turn = 0; turn < 3; turn++) {
    const { content } = await call(chat, NAME, argumentsFor(n), "ok");
    if (content[0].text !== answerFor(argumentsFor(n))) throw new Error(`Call ${n} got another call's result.`);
    await call(chat, "read", { n }, "ok");
    await call(chat, "read", turn ? { n: `${n}` } : '{"n":', "invalid_arguments");
  }
  await call(chat, `tool_${n}`, {}, "unknown_tool");
  await call(chat, "guarded", { n }, "denied");
  await call(chat, "metered", { n }, "ok");
  await call(chat, "spent", { n }, "ok", "limit_exceeded");
  await call(chat, "fail", { n }, "tool_failed");
  await call(chat, "crash", { n }, "tool_failed");
  await call(chat, "hang", { n }, "timeout");
  await call(chat, "list", { n }, "ok");
  await call(chat, "cancel", { n: n + 1 }, "ok");
  const { approval_id } = await call(chat, "pay", { n }, "approval_required");
  await boundary.approvals[n % 3 ? "approve" : "deny"](approval_id);
  await call(chat, "pay", { n }, n % 3 ? "ok" : "denied");
}

const samples = [];
let conversations = 0;
const started = performance.now();
for (let part = 1; part <= SAMPLES; part++) {
  const last = Math.round(((calls / 20) * part) / SAMPLES);
  const work = async () => {
    while (conversations < last) await converse(conversations++);
  };
  await Promise.all(Array.from({ length: WIDTH }, work));
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const files = existsSync("/dev/fd") ? readdirSync("/dev/fd").length : 0;
  samples.push({ heapMiB: heapUsed / 2 ** 20, rssMiB: rss / 2 ** 20, files });
}
const seconds = (performance.now() - started) / 1000;
await boundary.close();
console.log(JSON.stringify({ made, runs, conversations, answers, samples, seconds }));
