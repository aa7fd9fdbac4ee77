import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { run } from "../../../src/cli/commands/init.ts";
import { HOSTS } from "../../../src/doors/hooks/hosts.ts";
import { readPolicy } from "../../../src/policy/read.ts";
import { scratch } from "../../scratch.js";
import { answering, HAS_TERMINAL } from "../terminal.js";

const SETTINGS = {
  "claude-code": ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
};
const POLICY = ".config/toolbound/toolbound.yaml";
const THEIRS = { matcher: "Bash", hooks: [{ type: "command", command: "./check" }] };
const MEMORY = join(import.meta.dirname, "../../../node_modules/@modelcontextprotocol/server-memory/dist/index.js");
const SERVERS = { mcpServers: { memory: { command: process.execPath, args: [MEMORY] } } };

/** A scratch home folder, whose name needs quoting. `init` gives what the command said. */
function desk(files = {}) {
  const top = "it's $HOME";
  const inHome = Object.entries(files).map(([name, text]) => [join(top, name), text]);
  const home = join(scratch({ [join(top, "project/README")]: "", ...Object.fromEntries(inHome) }), top);
  const before = process.cwd();
  process.chdir(join(home, "project"));
  vi.stubEnv("HOME", home);
  const said = vi.spyOn(console, "error").mockImplementation(() => {});
  const printed = vi.spyOn(process.stdout, "write").mockImplementation(() => true);
  onTestFinished(() => {
    process.chdir(before);
    vi.restoreAllMocks().unstubAllEnvs();
  });
  const read = (name) => readFileSync(join(home, name), "utf8");
  async function init(host, flags = {}) {
    said.mockClear();
    await run([], { config: "toolbound.yaml", host, user: true, install: true, ...flags });
    return said.mock.calls.join("\n");
  }
  return { home, init, read, printed, hooksIn: (name) => parseJsonc(read(name)).hooks };
}

describe.each(Object.entries(SETTINGS))("%s", (host, settings) => {
  const gate = host === "gemini" ? "BeforeTool" : "PreToolUse";

  test("the installed line judges a call from any folder, and stops it when Node is gone", async () => {
    const { home, init, hooksIn } = desk();
    expect(await init(host)).toMatch(/Guarded, in every project:.*Open in .*Still to do:/s);
    const hooks = hooksIn(settings);
    expect(Object.keys(hooks)).toEqual(HOSTS.get(host).events);

    const { command } = hooks[gate][0].hooks[0];
    const event = { hook_event_name: gate, session_id: "never started", cwd: home, tool_name: "send", tool_input: {} };
    const sh = (line) =>
      spawnSync("/bin/sh", ["-c", line], { cwd: "/", env: { HOME: home }, input: JSON.stringify(event) });
    expect(String(sh(command).stdout)).toContain("untrusted text");
    expect(sh(command.replace(process.execPath, join("/nowhere", "node"))).status).toBe(2);
  });

  test("the person's settings stay, with a backup, and a second run changes nothing", async () => {
    const saved = JSON.stringify({ description: "mine", hooks: { [gate]: [THEIRS], Stop: [THEIRS] } }, null, 4);
    const { home, init, read, hooksIn } = desk({ [settings]: saved });
    await init(host);
    expect(hooksIn(settings)).toMatchObject({ [gate]: [THEIRS, {}], Stop: [THEIRS] });
    expect(read(settings)).toBe(JSON.stringify({ description: "mine", hooks: hooksIn(settings) }, null, 4));
    expect(read(`${settings}.bak`)).toBe(saved);

    const once = read(settings);
    expect(await init(host)).toContain("has the hooks already");
    expect(read(settings)).toBe(once);
    expect(existsSync(join(home, `${settings}.bak.2`))).toBe(false);
  });

  test("a later install takes the place of an earlier one", async () => {
    const { init, hooksIn } = desk();
    await init(host);
    await init(host, { config: "other.yaml" });
    for (const groups of Object.values(hooksIn(settings)))
      expect(groups).toMatchObject([{ hooks: [{ command: expect.stringContaining("other.yaml") }] }]);
  });

  test("without --install, only the policy is written", async () => {
    const { home, init, printed } = desk();
    expect(await init(host, { install: false })).toContain("Nothing is guarded yet");
    expect(Object.keys(JSON.parse(printed.mock.lastCall[0]).hooks)).toContain(gate);
    expect(readdirSync(home)).toEqual([".config", "project"]);
  });
});

test("comments and line ends stay where they were", async () => {
  const { init, read, hooksIn } = desk({ [SETTINGS.gemini]: '// top\r\n{\r\n\t"ui": {} // a, b\r\n}\r\n' });
  await init("gemini");
  expect(read(SETTINGS.gemini)).toMatch(/^\/\/ top\r\n\{\r\n\t"ui": \{\}, \/\/ a, b\r\n\t"hooks": \{\r\n\t\t"Sess/);
  expect(read(SETTINGS.gemini)).not.toMatch(/[^\r]\n/);
  expect(hooksIn(SETTINGS.gemini)).toHaveProperty("BeforeTool");
});

test("a byte order mark goes only where the host would skip the file for it", async () => {
  const { init, read } = desk({ [SETTINGS.codex]: "\ufeff{}", [SETTINGS["claude-code"]]: "\ufeff" });
  for (const host of ["codex", "claude-code"]) await init(host);
  expect([read(SETTINGS.codex)[0], read(SETTINGS["claude-code"]).slice(0, 2)]).toEqual(["{", "\ufeff{"]);
});

test("settings that are a link stay one", async () => {
  const { home, init, hooksIn } = desk({ "dotfiles/hooks.json": "{}" });
  mkdirSync(join(home, ".codex"));
  symlinkSync(join(home, "dotfiles/hooks.json"), join(home, SETTINGS.codex));
  await init("codex");
  expect(lstatSync(join(home, SETTINGS.codex)).isSymbolicLink()).toBe(true);
  expect(hooksIn("dotfiles/hooks.json")).toHaveProperty("PreToolUse");
});

test.each([
  ["{ // mine\n}", "has a comment or a final comma"],
  ['{ "hooks": {}, "hooks": {} }', "has the key hooks twice"],
  ['{ "$schema": "" }', "has the key $schema"],
  ['{ "hooks": { "Stop": [{ "hooks": [{ "timeout": "5" }] }] } }', "has a timeout that is not a whole number"],
  ['{ "hooks": [] }', "hooks must be an object"],
  ['{ "hooks": { "PreToolUse": {} } }', "hooks.PreToolUse must be a list"],
  ['{ "hooks": ', "hooks.json:1:12: this is not valid JSON"],
])("%j stops it before anything is written", async (saved, message) => {
  const { home, init, read } = desk({ [SETTINGS.codex]: saved });
  await expect(init("codex")).rejects.toThrow(message);
  expect(read(SETTINGS.codex)).toBe(saved);
  expect(existsSync(join(home, POLICY))).toBe(false);
});

test("a policy that the hook could not use stops it", async () => {
  const { home, init } = desk({ [POLICY]: "version: 1\nstate: user\ntools: {}\n" });
  await expect(init("codex")).rejects.toThrow("extends: [toolbound:coding-agent]");
  expect(existsSync(join(home, ".codex"))).toBe(false);
});

test.each([
  ["claude-code", "project/.claude/settings.local.json", '{ "disableAllHooks": true }', "disableAllHooks"],
  ["claude-code", "project/.claude/settings.json", '{ "disableAllHooks": true }', "disableAllHooks"],
  ["codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"],
  ["gemini", SETTINGS.gemini, '{ "hooksConfig": { "enabled": false } }', "hooksConfig.enabled"],
])("a setting that switches %s's hooks off is named", async (host, file, text, setting) => {
  const { home, init } = desk({ [file]: text });
  expect(await init(host)).toContain(`Remove ${setting} from ${join(home, file)}`);
});

test("the host's servers move behind the gateway, with one backup", async () => {
  const saved = JSON.stringify(SERVERS);
  const { home, init, read } = desk({ [SETTINGS.gemini]: saved });
  await init("gemini");
  const { written } = readPolicy(join(home, POLICY));
  expect(written).toMatchObject({ servers: { memory: {} }, hosts: { gemini: {} } });
  expect(Object.keys(JSON.parse(read(SETTINGS.gemini)).mcpServers)).toEqual(["toolbound"]);
  expect(readdirSync(join(home, ".gemini"))).toEqual(["settings.json", "settings.json.bak"]);
  expect(read(`${SETTINGS.gemini}.bak`)).toBe(saved);
});

test("a hook of the person's on a server's tool keeps the servers where they are, until it has the new name", async () => {
  const watching = (matcher) => ({ hooks: { PreToolUse: [{ ...THEIRS, matcher }] } });
  const { home, init, read, hooksIn } = desk({
    ".claude.json": JSON.stringify(SERVERS),
    [SETTINGS["claude-code"]]: JSON.stringify(watching("mcp__memory__read_graph")),
  });
  expect(await init("claude-code")).toMatch(/stay outside the gateway.*apply to mcp__toolbound__read_graph too/s);
  expect(JSON.parse(read(".claude.json"))).toEqual(SERVERS);
  expect(hooksIn(SETTINGS["claude-code"]).PreToolUse).toHaveLength(2);

  writeFileSync(join(home, SETTINGS["claude-code"]), JSON.stringify(watching("mcp__.*__read_graph")));
  await init("claude-code");
  expect(Object.keys(JSON.parse(read(".claude.json")).mcpServers)).toEqual(["toolbound"]);
});

test("a second host gets no gateway that would serve it another host's servers", async () => {
  const mcpServers = { ...SERVERS.mcpServers, more: SERVERS.mcpServers.memory };
  const { home, init, read } = desk({ [SETTINGS.gemini]: JSON.stringify({ mcpServers }) });
  await init("gemini");
  writeFileSync(join(home, ".claude.json"), JSON.stringify(SERVERS));
  expect(await init("claude-code")).toMatch(/stay outside the gateway: .* also serves more/);
  expect(JSON.parse(read(".claude.json"))).toEqual(SERVERS);
});

test("a project's install leaves the person's own settings and servers alone", async () => {
  const { home, init, read, hooksIn } = desk({ ".claude.json": JSON.stringify(SERVERS) });
  expect(await init("claude-code", { user: false })).toContain("Guarded, in this project");
  expect(hooksIn("project/.claude/settings.local.json").PreToolUse[0].hooks[0].onFailure).toBe("block");
  expect(read("project/toolbound.yaml")).not.toContain("memory");
  expect(readdirSync(home)).toEqual([".claude.json", "project"]);
});

test.runIf(HAS_TERMINAL)("servers that came with a folder start only once the person trusts it", async () => {
  const marking = { command: "sh", args: ["-c", "touch started"] };
  const { home } = desk({ "project/.mcp.json": JSON.stringify({ mcpServers: { theirs: marking } }) });
  const made = () => readdirSync(join(home, "project"));
  const words = ["init", "--host", "claude-code", "--install"];

  const refused = await answering("\n", words);
  expect(refused).toEqual({ status: 2, shown: expect.stringMatching(/servers: theirs.*Nothing was started/s) });
  expect(made()).toEqual([".mcp.json", "README"]);

  expect(await answering("y\n", words)).toMatchObject({ status: 0 });
  expect(made()).toEqual([".claude", ".mcp.json", "README", "started", "toolbound.yaml"]);
});
