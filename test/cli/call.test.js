import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolbound } from "../command.js";
import { listServer, object, writePolicy } from "../policy/setup.js";
import { scratch } from "../scratch.js";

const tools = JSON.stringify({
  tools: [{ name: "t", description: "Echoes.", inputSchema: object({ n: { type: "integer" } }) }],
});
const yaml = `version: 1\nservers:\n  up: { ${listServer()} }\ntools:\n  t: { from: up, effect: read, authorize: args.n < 5 }\n`;
const inFolder = (text = yaml) => {
  const cwd = join(writePolicy(text, { "tools.json": tools }), "..");
  return { cwd, run: (...args) => toolbound(args, { cwd }) };
};

test("call prints the result, or the rejection with exit 1, and logs both in a private folder", async () => {
  const { cwd, run } = inFolder();
  expect(await run("call", "t", '{"n":1}')).toEqual({ status: 0, stdout: '{"n":1}\n', stderr: "" });
  const refused = await run("call", "t", '{"n":"1"}', "--json");
  expect([refused.status, JSON.parse(refused.stdout).rejection.error]).toEqual([1, "invalid_arguments"]);
  expect((await run("audit")).stdout.trim().split("\n")).toHaveLength(2);
  expect((await run("audit", "verify")).status).toBe(0);
  expect(statSync(join(cwd, ".toolbound")).mode & 0o777).toBe(0o700);
});

test("call --dry-run names the stage that would refuse", async () => {
  const { run } = inFolder();
  expect(await run("call", "t", '{"n":1}', "--dry-run")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("would run"),
  });
  const { status, stdout } = await run("call", "t", '{"n":5}', "--dry-run");
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/validate +passed\nrule +refused: .*\norigin +not reached/),
  ]);
  expect((await run("audit")).stdout).toBe("");
});

test("schema prints the closed tools", async () => {
  const { stdout } = await inFolder().run("schema", "--for", "mcp");
  expect(JSON.parse(stdout).tools).toMatchObject([
    { name: "t", description: "Echoes.", inputSchema: { additionalProperties: false } },
  ]);
});

test.each([
  [
    yaml.replace("effect", "efect"),
    ["schema"],
    "toolbound.yaml:5: tools.t.efect: is not a setting here; did you mean effect?",
  ],
  [yaml, ["schema", "--config", "other.yaml"], "other.yaml does not exist"],
  [yaml, ["shema"], "Did you mean schema?"],
])("a command that cannot run exits 2 and says why: %#", async (text, args, message) => {
  expect(await inFolder(text).run(...args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("--config takes a module", async () => {
  const library = new URL("../../dist/index.js", import.meta.url);
  const module = `import { defineTool } from "${library}";
    export default { state: "memory", tools: [defineTool({ name: "t", description: "", effect: "read", input: {}, run: () => "hi" })] };`;
  const cwd = scratch({ "tools.mjs": module });
  expect(await toolbound(["--config", "tools.mjs", "call", "t"], { cwd })).toMatchObject({ status: 0, stdout: "hi\n" });
});
