import { expect, test } from "vitest";
import { toolbound } from "../command.js";
import { scratch } from "../scratch.js";

const policy = (more = "") => `version: 1
tools:
  t: { effect: read, description: Reads., input: { p: { kind: path, under: . } }, file: { read: "{{p}}" }${more} }
`;
const FILES = { "toolbound.yaml": policy(), "yes.yaml": policy(", needsApproval: yes"), "a.md": "Hello" };

test.each([
  [["init", "--config", "new.yaml", "node", "-y"], "goes after --"],
  [["init", "--config", "new.yaml", "--", "http://127.0.0.1:1/mcp"], "not its URL"],
  [["init", "--config", "new.yaml", "--", "node server.js"], "each of its arguments separately"],
  [["schema", "--config", "tools.mjs"], "tools.mjs does not exist"],
  [["schema", "--config", "yes.yaml"], "yes.yaml:3: tools.t.needsApproval: Write true or false"],
  [["audit", "verify", "--since", "2h"], "Leave out --since"],
])("%j is told the remedy", async (words, remedy) => {
  const { status, stderr } = await toolbound(words, { cwd: scratch(FILES) });
  expect([status, stderr]).toEqual([2, expect.stringContaining(remedy)]);
});

test("a call that fails names the command that shows its cause", async () => {
  const cwd = scratch(FILES);
  const run = (...words) => toolbound(words, { cwd });
  expect(await run("call", "t", '{"p":"a.md"}')).toMatchObject({ status: 0, stderr: "" });
  const { stderr } = await run("call", "t", '{"p":"b.md"}');
  const [, command] = /run: toolbound (.*)/.exec(stderr);
  expect((await run(...command.split(" "))).stdout).toContain("ENOENT");
  expect((await run("audit", "--tool", "u")).stderr).toContain("has no call that matches");
}, 30_000);
