// Rows of [name, usual size, what is counted, a way to time one size].
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { argsOf, logged, project, SERVER, times, waiting } from "./inputs.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const REPORT = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.cpuUsage())));`;

/** Runs a command to its end, and gives its output and its own CPU time, which leaves its servers' out. */
async function run(cwd, args, talk = (child) => text(child.stdout)) {
  const child = spawn(process.execPath, ["--import", REPORT, MAIN, ...args], { cwd, stdio: times(4, () => "pipe") });
  const [out, errors, usage, [code]] = await Promise.all([
    talk(child),
    text(child.stderr),
    text(child.stdio[3]),
    once(child, "exit"),
  ]);
  assert.equal(code, 0, `toolbound ${args.join(" ")}: ${errors}${String(out).slice(0, 500)}`);
  const { user, system } = JSON.parse(usage);
  return { out, ms: (user + system) / 1000 };
}

/** `holds` says whether the output is the right answer for that size. */
function command(line, usual, of, holds, prepare = (parent, size) => project(parent, of, size)) {
  const time = async (size, parent) => {
    const folder = await prepare(parent, size);
    const args = line
      .split(" ")
      .flatMap((word) => (word === "SERVER" ? [process.execPath, SERVER, "tools.json"] : word));
    const { out, ms } = await run(folder, args);
    assert(holds(out, size, folder), `toolbound ${line} gave a wrong answer: ${out.slice(0, 500)}`);
    return ms;
  };
  return [line, usual, of, time];
}

const distinct = (out, pattern) => new Set(out.match(pattern)).size;
const namesAll = (out, size) => distinct(out, /\b(?:tool|type)_\d+/g) >= size || distinct(out, /\bfield_\d+/g) >= size;
const wrote = (file) => (_, size, folder) => namesAll(readFileSync(join(folder, file), "utf8"), size);
const noErrors = (out) => JSON.parse(out).findings.every(({ severity }) => severity !== "error");
const tested = (out, size) => JSON.parse(out).tools.reduce((sum, { calls }) => sum + calls, 0) > 5 * size;

const lockedProject = (shape) => async (parent, size) => {
  const folder = project(parent, shape, size);
  if (!existsSync(join(folder, "toolbound.lock"))) await run(folder, ["lock"]);
  return folder;
};

const forShape = (shape, usual) => [
  command("lock", usual, shape, wrote("toolbound.lock")),
  command("lock --check --json", usual, shape, (out) => JSON.parse(out).changes.length === 0, lockedProject(shape)),
  command("lint --json", usual, shape, noErrors),
  command("init --config draft.yaml -- SERVER", usual, shape, (out, size, folder) =>
    wrote("draft.yaml")(out, shape === "tools" ? size : 1, folder),
  ),
];

/** Starts the gateway on stdio, and sends the requests one at a time. Each is [method, params, check]. */
function session(name, usual, of, tools, requests) {
  const client = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "scale", version: "1" } };
  const talk = (all) => async (child) => {
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    try {
      for (const [id, [method, params, check]] of [["initialize", client, assert], ...all].entries()) {
        child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
        check(JSON.parse((await lines.next()).value).result);
      }
    } finally {
      child.stdin.end();
    }
  };
  const time = async (size, parent) => (await run(tools(parent, size), ["serve"], talk(requests(size)))).ms;
  return [name, usual, of, time];
}

const echoed = (name, args) => [
  "tools/call",
  { name, arguments: args },
  ({ content }) => assert(content[0].text.includes(JSON.stringify(args))),
];
const ofTools = (parent, size) => project(parent, "tools", size);

export const COMMANDS = [
  ...forShape("tools", 100),
  ...["mcp", "openai", "anthropic", "gemini"].map((api) => command(`schema --for ${api}`, 100, "tools", namesAll)),
  command("test --json", 100, "tools", tested),
  command('call tool_0 {"field_0":"order"}', 100, "tools", (out) => out.includes("order")),
  session("serve: 5 tools/list", 100, "tools", ofTools, (size) =>
    times(5, () => ["tools/list", {}, ({ tools }) => assert.equal(tools.length, size)]),
  ),
  session("serve: 1,000 calls", 100, "tools", ofTools, () => times(1000, (index) => echoed("tool_0", argsOf(index)))),
  session(
    "serve: 3 calls that are echoed",
    5_000,
    "items",
    (parent) => project(parent, "list", 1),
    (size) => times(3, () => echoed("tool_0", { items: times(size, argsOf) })),
  ),
  ...forShape("optional fields", 1_000),
  ...forShape("union branches", 200),
  command("schema --for openai", 1_000, "optional fields", namesAll),
  command("schema --for openai", 200, "union branches", namesAll),
  command("lint --json tools.json", 2_000, "unbounded fields", (out, size) => distinct(out, /"f\d+"/g) === size),
  command("test --json", 100, "optional fields", tested),
  // These two are quadratic by nature: each change sends a whole call, and each refusal weighs every branch.
  command("test --json", 30, "required fields", tested),
  command("test --json", 30, "union branches", tested),
  command("audit", 10_000, "logged calls", (out, size) => out.trimEnd().split("\n").length === size, logged),
  command("audit verify --json", 10_000, "logged calls", (out, size) => JSON.parse(out).records > size, logged),
  command("learn --json", 10_000, "logged calls", (out) => out.includes("field_1"), logged),
  command("replay --json", 10_000, "logged calls", (out, size) => JSON.parse(out).unchanged === size, logged),
  command("approvals --json", 100, "waiting calls", (out, size) => JSON.parse(out).length === size, waiting),
];
