import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { Child } from "../../src/actions/child.ts";
import { alive, PATIENTLY } from "../fixtures/processes.js";
import { scratch } from "../scratch.js";

const node = (script, more) => ({ command: process.execPath, args: ["-e", script], ...more });
const STUBBORN = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60_000); console.log(process.pid)";
/** Like npx: it starts the real program and shares its streams. */
const LAUNCHER = `require("child_process").spawn(process.execPath, ["-e", ${JSON.stringify(STUBBORN)}], { stdio: "inherit" })`;
const firstNumber = async (stream) => Number((await once(stream, "data")).toString());

test("a child gets a minimal environment and its own", async () => {
  vi.stubEnv("HOST_TOKEN", "secret");
  onTestFinished(() => vi.unstubAllEnvs());
  const child = new Child(node("console.log(JSON.stringify(process.env))", { env: { GIVEN: "yes" } }));
  const env = JSON.parse(await text(child.stdout));
  expect(env).toMatchObject({ GIVEN: "yes", PATH: process.env.PATH });
  expect(env).not.toHaveProperty("HOST_TOKEN");
  expect(await child.ended).toEqual({ status: 0, reason: "exited with status 0" });
});

test("arguments meet no shell", async () => {
  const args = ["-p", "process.argv[1]", "$HOME; `x` & *"];
  expect(await text(new Child({ command: process.execPath, args }).stdout)).toBe("$HOME; `x` & *\n");
});

test.each([
  ["a missing program", (folder) => ({ command: join(folder, "absent") }), "absent was not found"],
  ["a plain file", (folder) => ({ command: join(folder, "plain") }), "plain is not executable"],
  ["a missing folder", (folder) => node("", { cwd: join(folder, "absent") }), "absent does not exist"],
])("%s is named as the cause", async (_name, program, reason) => {
  expect((await new Child(program(scratch({ plain: "" }))).ended).reason).toContain(reason);
});

test("ending a launcher ends what it started, even if that ignores SIGTERM", async () => {
  const child = new Child(node(LAUNCHER));
  const pid = await firstNumber(child.stdout);
  expect(alive(pid)).toBe(true);
  await child.end();
  await expect.poll(() => alive(pid), PATIENTLY).toBe(false);
});

test("what a program leaves behind ends with it", async () => {
  const child = new Child(node(`${LAUNCHER}; process.stdin.on("data", () => process.exit(5))`));
  const pid = await firstNumber(child.stdout);
  child.stdin.write("go");
  expect((await child.ended).status).toBe(5);
  await expect.poll(() => alive(pid), PATIENTLY).toBe(false);
});

test.each([
  ["SIGINT", "", [null, "SIGINT"]],
  ["SIGTERM", "", [null, "SIGTERM"]],
  ["SIGHUP", "", [null, "SIGHUP"]],
  ["SIGTERM", "process.once('SIGTERM', () => { process.exitCode = 6; })", [6, null]],
  ["SIGUSR2", "process.on('SIGUSR2', () => process.exit(7))", [7, null]],
])("the tree ends when its host gets %s %s", async (signal, handler, exit) => {
  const script = `import { Child } from "${new URL("../../build/actions/child.js", import.meta.url)}";
    ${handler}; new Child(${JSON.stringify(node(LAUNCHER))}).stdout.pipe(process.stdout);`;
  const host = spawn(process.execPath, ["--input-type=module", "-e", script]);
  const pid = await firstNumber(host.stdout);
  expect(alive(pid)).toBe(true);
  host.kill(signal);
  expect(await once(host, "exit")).toEqual(exit);
  await expect.poll(() => alive(pid), PATIENTLY).toBe(false);
});
