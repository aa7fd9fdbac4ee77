// What earlier versions wrote. If one of these fails, change the code and not the fixture.
// A grant is bound to its tool's description, effect, closed schema and `declared`, so a version that builds any of
// them differently voids it. That only leads to asking again, but it must be a decision, and this is where it shows.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verifyLog } from "../../src/audit/verify.ts";
import { answerEvent } from "../../src/cli/commands/hook.ts";
import { createBoundary } from "../../src/index.ts";
import { entriesOf } from "../../src/policy/entries.ts";
import { loadPolicy } from "../../src/policy/index.ts";
import { readPolicy } from "../../src/policy/read.ts";
import { loginFile, readLogin } from "../../src/secrets/logins.ts";
import { toolbound } from "../command.js";
import { agent } from "../doors/hooks/agent.js";
import { KEY, openShop, PLACE, SIGNED_IN } from "../fixtures/formats/shop.js";
import { scratch } from "../scratch.js";

const FORMATS = join(import.meta.dirname, "../fixtures/formats");
const VERSIONS = readdirSync(FORMATS).filter((name) => /^\d/.test(name));

function copyOf(version) {
  const folder = scratch();
  cpSync(join(FORMATS, version), folder, { recursive: true });
  return folder;
}

/**
 * Since 0.2, a grant is also bound to its tool's target: a digest of the policy's entry and folder. A copy lies
 * elsewhere, so its tools get the targets that today's code works out for the folder of the original.
 */
async function loadAsOriginal(file) {
  const options = await loadPolicy(file);
  const { written } = readPolicy(file);
  for (const { name, target } of entriesOf(written, written, PLACE)) {
    const tool = options.tools.find((each) => each.name === name);
    Object.assign(tool.current ?? tool, { target });
  }
  return options;
}

async function openCopy(version, { moved = false } = {}) {
  const shop = await openShop({ createBoundary, loadPolicy: moved ? loadPolicy : loadAsOriginal }, copyOf(version));
  onTestFinished(() => shop.boundary.close());
  const verdictOf = async (tool, args, chat = shop.chat) => (await chat.call(tool, args)).rejection?.error ?? "ran";
  return { ...shop, verdictOf, refund: (cents) => verdictOf("refund", { cents }) };
}

async function recordsIn(cwd) {
  const { stdout } = await toolbound(["audit", "--json"], { cwd });
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

describe.each(VERSIONS)("what version %s wrote", (version) => {
  const copy = () => copyOf(version);
  // A grant of 0.1 names no folder, and must hold wherever it is opened.
  const opened = () => openCopy(version, { moved: version === "0.1" });

  test("has its grant and its refusal", async () => {
    const { refund } = await opened();
    expect([await refund(4000), await refund(3000)]).toEqual(["denied", "ran"]);
  });

  test("has its request, which can be answered", async () => {
    const { boundary, refund } = await opened();
    const waiting = await boundary.approvals.list();
    expect(waiting).toMatchObject([{ tool: "refund", principal: { id: "ann" }, args: { cents: 2000 } }]);
    await boundary.approvals.approve(waiting[0].id);
    expect([await refund(2000), await refund(2000)]).toEqual(["ran", "approval_required"]);
  });

  test("has what its limits counted", async () => {
    const { chat, refund } = await opened();
    await refund(3000);
    expect((await chat.call("refund", { cents: 2101 })).rejection.message).toContain("(2100 is left)");
    for (const verdict of ["ran", "ran", "ran", "limit_exceeded"]) expect(await refund(1)).toBe(verdict);
  });

  test("has its mark and its origins", async () => {
    const { verdictOf } = await opened();
    for (const [id, verdict] of [
      [8, "approval_required"],
      [7, "ran"],
      [41, "ran"],
    ])
      expect(await verdictOf("cancel", { id })).toBe(verdict);
  });

  test("has both marks of its conversation", async () => {
    const { boundary, verdictOf } = await opened();
    await verdictOf("cancel", { id: 8 });
    expect((await boundary.approvals.list()).at(-1).marks).toEqual({ untrusted: "orders", private: "orders" });
  });

  test("has logs that verify and read", async () => {
    const cwd = copy();
    const keyed = await verifyLog(join(cwd, "keyed"), { key: KEY });
    expect(keyed).toMatchObject({ ok: true, notices: [] });
    expect(keyed.files.length).toBeGreaterThan(1);
    expect((await verifyLog(join(cwd, "keyed"))).failures[0].code).toBe("key_needed");
    expect(await toolbound(["audit", "verify"], { cwd })).toMatchObject({ status: 0 });
    const ofChat = (await recordsIn(cwd)).filter(({ conversation }) => conversation === "chat");
    expect(ofChat.flatMap(({ verdict }) => verdict ?? [])).toEqual([
      "allowed",
      "allowed",
      "invalid_arguments",
      ...Array(3).fill("approval_required"),
    ]);
  });

  test.each([[[]], [["--offline"]]])("has a lock that is up to date %j", async (flags) => {
    const checked = await toolbound(["lock", "--check", ...flags], { cwd: copy() });
    expect(checked).toMatchObject({ status: 0, stdout: expect.stringContaining("is up to date") });
  });
});

describe.each(VERSIONS.filter((version) => version !== "0.1"))("what version %s also wrote", (version) => {
  test("has a grant that does not hold in another folder", async () => {
    const { refund } = await openCopy(version, { moved: true });
    expect(await refund(3000)).toBe("approval_required");
  });

  test("has each mark without the other", async () => {
    const { boundary, chatOf, verdictOf } = await openCopy(version);
    async function marksAskedFor(id) {
      expect(await verdictOf("cancel", { id: 8 }, chatOf(id))).toBe("approval_required");
      return (await boundary.approvals.list()).at(-1).marks;
    }
    expect(await marksAskedFor("untrusted")).toEqual({ untrusted: "news" });
    await chatOf("private").call("news");
    expect(await marksAskedFor("private")).toEqual({ untrusted: "news", private: "ask_stock" });
  });

  test("has its standing yes, which other text still ends", async () => {
    const { chatOf, verdictOf } = await openCopy(version);
    const chat = chatOf("standing");
    expect(await verdictOf("tag", { id: 2 }, chat)).toBe("ran");
    await chat.call("news");
    expect(await verdictOf("tag", { id: 2 }, chat)).toBe("approval_required");
  });

  test("has its write whose outcome is unknown", async () => {
    const { chatOf } = await openCopy(version);
    expect((await chatOf("new").dryRun("ship", { id: 1 })).rejection.error).toBe("approval_required");
    expect(await chatOf("new").dryRun("ship", { id: 2 })).toMatchObject({ ok: true });
  });

  test("has its edits, with what they replaced", async () => {
    const { edits } = (await openCopy(version)).boundary;
    const kept = await edits.list();
    expect(kept).toMatchObject([
      { tool: "save_note", status: "undone", files: [{ path: `${PLACE}/notes/new.md`, change: "created" }] },
      { tool: "save_note", status: "done", files: [{ path: `${PLACE}/notes/plan.md`, change: "changed" }] },
    ]);
    expect(String((await edits.contents(kept[1].id))[0].before)).toBe("Ship in May.\n");
  });

  test("has its hosts' sessions", async () => {
    const project = copyOf(version);
    vi.stubEnv("XDG_STATE_HOME", scratch());
    const answer = (host, event) => answerEvent(host, event, join(project, "hooks.yaml"));
    const pushIn = (session) => agent("codex", { project, answer }, session).shell("git push");
    expect((await pushIn("clean")).verdict).toBe("runs");
    expect((await pushIn("marked")).reason).toContain("untrusted text from Bash");
    expect((await pushIn("never-seen")).verdict).toBe("deny");
  });

  test("has its sign-in", () => {
    vi.stubEnv("XDG_STATE_HOME", join(FORMATS, version, "user"));
    expect(readLogin(loginFile(SIGNED_IN)).tokens.access_token).toBe("the-token-of-this-fixture");
  });

  test("has the log's newer fields", async () => {
    const fields = (await recordsIn(copyOf(version))).flatMap(Object.keys);
    expect(fields).toEqual(expect.arrayContaining(["marks", "observed", "once", "told"]));
  });

  test("has cases that pass", async () => {
    const tested = await toolbound(["test", "--offline"], { cwd: copyOf(version) });
    expect(tested).toMatchObject({ status: 0, stdout: expect.stringContaining("3 of 3 cases passed") });
  });
});
