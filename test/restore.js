// Runs before each test file. Files share a process, so each leaves it as it found it.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, vi } from "vitest";
import "../src/kinds/protected.ts";
import { noteProtected } from "./protected.js";
import { reuseProcesses } from "./warm/spawn.js";

// A test with a real service, a real server or real data gets real starts too.
reuseProcesses(!/\.(service|servers|corpus)\.test\.js$/.test(expect.getState().testPath));

// A policy with `state: user` must not write to the home folder of whoever runs the tests.
const states = join(tmpdir(), `toolbound-${randomUUID()}`);
process.env.XDG_STATE_HOME = states;
// Nor must an import read the settings of that person's coding agents, or of their machine.
for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"]) delete process.env[name];
process.env.CLAUDE_CODE_MANAGED_SETTINGS_PATH = states;
process.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH = join(states, "settings.json");

// On Node 20, a storage that a framework has used slows down every later promise, until it is disabled.
const uses = ["run", "enterWith"].map((method) => vi.spyOn(AsyncLocalStorage.prototype, method));

const forgetProtected = noteProtected();
// Vitest calls what this gives after the test.
beforeEach(noteProtected);

afterAll(() => {
  forgetProtected();
  for (const storage of new Set(uses.flatMap(({ mock }) => mock.contexts))) storage.disable();
  for (const use of uses) use.mockRestore();
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
  rmSync(states, { recursive: true, force: true });
});
