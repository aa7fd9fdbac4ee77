import { execSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { approveCommandFor } from "../../src/cli/invocation.ts";
import { open, tool } from "../boundary/setup.js";
import { MAIN, toolbound } from "../command.js";
import { bank } from "../fixtures/bank.js";
import { scratch } from "../scratch.js";
import { answering, HAS_TERMINAL } from "./terminal.js";

async function call(site, name, args = {}) {
  const { rejection } = JSON.parse((await site.run("call", name, JSON.stringify(args), "--json")).stdout);
  return { verdict: rejection?.error ?? "ok", id: rejection?.approval_id };
}

test("approve shows the whole call, and lets it run once", async () => {
  const site = bank();
  expect((await site.run("approvals")).stdout).toBe("No call is waiting for approval.\n");
  const args = { cents: 5, memo: `\x1b[2J${"x".repeat(25_000)}end` };
  const { id } = await call(site, "pay", args);
  expect((await site.run("approvals")).stdout).toMatch(
    new RegExp(`^${id} .*\nAllow pay\\?\n.+\n.+\n\nTool: pay\nFor: ann\n[^]*more characters`),
  );
  expect(await site.waiting()).toMatchObject([{ id, tool: "pay", principal: { id: "ann" }, args }]);

  const { status, stdout } = await site.run("approve", id, "--yes");
  expect(status).toBe(0);
  expect(stdout).toContain(`"memo": "\\u001b[2J${"x".repeat(25_000)}end"`);
  expect((await call(site, "pay", args)).verdict).toBe("ok");
  expect(await site.run("approve", id, "--yes")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`No request ${id} is waiting`),
  });
  expect([(await call(site, "pay", args)).verdict, site.paid()]).toEqual(["approval_required", [5]]);
  const answers = (await site.log()).filter(({ type }) => type === "approval");
  expect(answers).toMatchObject([{ approval: id, granted: true, by: userInfo().username, channel: "cli" }]);
});

test("the command in a rejection approves from any folder, and takes back a refusal", async () => {
  const site = bank();
  const pay = async () => JSON.parse((await site.run("call", "pay", '{"cents":5}', "--json")).stdout).rejection;
  const commandIn = ({ message }) => /`(.+)`/.exec(message)[1];
  const asked = await pay();
  await site.run("deny", asked.approval_id);
  const denied = await pay();
  expect([denied.error, commandIn(denied)]).toEqual(["denied", commandIn(asked)]);
  const shown = execSync(`${commandIn(denied)} --yes`, { cwd: scratch(), encoding: "utf8" });
  expect(shown).toMatch(/"cents": 5.*This call was refused/s);
  expect([await pay(), site.paid()]).toEqual([undefined, [5]]);
});

test.skipIf(process.platform === "win32")("that command suits the installation and the state", () => {
  const bin = scratch();
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("PATH", bin);
  expect(approveCommandFor("/a.yaml", "/state")("1f")).toContain(`${MAIN} approve 1f`);
  symlinkSync(MAIN, join(bin, "toolbound"));
  expect(approveCommandFor("/it's $x.yaml", "/state")("1f")).toBe("toolbound approve 1f --config '/it'\\''s $x.yaml'");
  expect(approveCommandFor("/a.mjs", ".toolbound")("1f")).toMatch(/^cd .+ && toolbound approve 1f/);
  expect(approveCommandFor("/a.yaml", "memory")).toBeUndefined();
});

test("approve takes no answer from a pipe", async () => {
  const site = bank();
  const { id } = await call(site, "pay", { cents: 5 });
  const { status, stderr } = await toolbound(["approve", id, ...site.config], { input: "y\n" });
  expect([status, await site.waiting()]).toMatchObject([2, [{ id }]]);
  expect(stderr).toContain("no terminal to ask on");
});

test.runIf(HAS_TERMINAL)("approve asks on a terminal", async () => {
  const site = bank();
  const { id } = await call(site, "pay", { cents: 5 });
  for (const typed of ["\n", "yesterday\n", "\x04", "Y\n"]) {
    const { status, shown } = await answering(typed, ["approve", id, ...site.config]);
    expect(status).toBe(typed === "Y\n" ? 0 : 1);
    expect(shown).toContain('"cents": 5');
  }
  expect((await call(site, "pay", { cents: 5 })).verdict).toBe("ok");
});

test("deny refuses the call", async () => {
  const site = bank();
  const { id } = await call(site, "pay", { cents: 5 });
  expect([(await site.run("deny", id)).status, (await site.run("deny", id)).status]).toEqual([0, 1]);
  expect((await call(site, "pay", { cents: 5 })).verdict).toBe("denied");
  expect(await site.log()).toContainEqual(expect.objectContaining({ granted: false, channel: "cli" }));
});

test("reset clears the marks of one principal", async () => {
  const site = bank();
  await call(site, "read_mail");
  expect((await site.run("reset", "bob")).stdout).toBe("No conversation of bob was marked.\n");
  expect((await call(site, "send_mail")).verdict).toBe("approval_required");
  expect((await site.run("reset")).stdout).toBe("Cleared the marks of 1 conversation of ann.\n");
  expect((await call(site, "send_mail")).verdict).toBe("ok");
});

const POLICY = `version: 1
principal: { id: ann }
servers: { up: { command: ./not-there, env: { TOKEN: "\${NOT_SET_ANYWHERE}" } } }
tools: { t: { from: up, effect: read } }
`;

test("a policy's state is reached without its servers or their variables", async () => {
  const cwd = scratch({ "toolbound.yaml": POLICY });
  const { chat } = open(tool({ needsApproval: true }), { state: join(cwd, ".toolbound") });
  const { rejection } = await chat.call("t", { n: 1 });
  expect((await toolbound(["approve", rejection.approval_id, "--yes"], { cwd })).status).toBe(0);
  expect((await chat.call("t", { n: 1 })).ok).toBe(true);
  expect((await toolbound(["reset"], { cwd })).stdout).toContain("1 conversation of ann");
});

test("a state in memory is out of reach, and the commands say so", async () => {
  const cwd = scratch({ "toolbound.yaml": `${POLICY}state: memory\n` });
  const { status, stderr } = await toolbound(["approvals"], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining("no other process can reach")]);
});
