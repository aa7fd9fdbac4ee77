import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { exec } from "../../src/actions.ts";
import { kind } from "../../src/index.ts";
import { open, tool } from "../boundary/setup.js";
import { cases } from "../effort.js";
import { alive, PATIENTLY } from "../fixtures/processes.js";
import { KEY, local } from "./local.js";

const NODE = process.execPath;
const ECHO = `const stdin = require("fs").readFileSync(0, "utf8");
console.log(JSON.stringify({ argv: process.argv.slice(2), stdin, env: process.env, cwd: process.cwd() }));`;
const files = { "echo.cjs": ECHO, "docs/a b.md": "" };
const script = (code, more = {}) => local({ exec: [NODE, "run.cjs"], ...more }, { "run.cjs": code });

const input = {
  name: { kind: "slug" },
  maybe: { kind: "slug", optional: true },
  tags: { type: "array", items: { kind: "slug" }, default: [] },
  doc: { kind: "path", under: "./docs", default: "a b.md" },
  note: { kind: "text", max: 100, default: "" },
  signed: { type: "integer", default: 1 },
  style: { enum: ["plain", "--force"], default: "plain" },
};

test("values become whole items, lists several, absent ones none, and paths real", async () => {
  const command = [
    NODE,
    "echo.cjs",
    "{{name}}",
    "--only={{maybe}}",
    "{{tags}}",
    "{{doc}}",
    "{{principal.id}}",
    5,
    "$HOME;",
  ];
  const { call, folder } = await local({ input, exec: command }, files);
  const rest = [join(folder, "docs/a b.md"), "ann", "5", "$HOME;"];
  expect(JSON.parse(await call({ name: "web" }))).toMatchObject({ argv: ["web", ...rest], cwd: folder });
  expect(JSON.parse(await call({ name: "web", maybe: "x", tags: ["a", "b"] })).argv).toEqual([
    "web",
    "--only=x",
    "a",
    "b",
    ...rest,
  ]);
});

test("the environment is minimal, plus env, and a secret in it does not come back", async () => {
  vi.stubEnv("TOOLBOUND_PRIVATE", "kept");
  const env = { NAME: "{{name}}", MAYBE: "{{maybe}}", KEY: "{{secrets.key}}" };
  const { call, folder } = await local({ input, exec: { command: [NODE, "../echo.cjs"], env, cwd: "docs" } }, files);
  const seen = JSON.parse(await call({ name: "web" }));
  expect(seen).toMatchObject({
    env: { NAME: "web", KEY: expect.not.stringContaining(KEY) },
    cwd: join(folder, "docs"),
  });
  expect(Object.keys(seen.env).filter((name) => /MAYBE|TOOLBOUND/.test(name))).toEqual([]);
});

test("any text reaches stdin unchanged, and changes nothing else", async () => {
  const raw = { note: { kind: "raw", reason: "Only data." } };
  const { call } = await local({
    input: raw,
    exec: ["sh", "-c", 'printf "%s:" "$*"; cat', "sh", "fixed"],
    stdin: "{{note}}",
  });
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), async (note) => {
    expect(await call({ note })).toBe(`fixed:${note}`);
  });
  await fc.assert(property, { seed: 3, numRuns: cases(60), examples: [["$(id) `id` {{note}}\r\n"], ["\ufeff-x\0"]] });
});

test.each(["-rf", "--help"])("%s is refused as it is about to run, when only a pattern allowed it", async (word) => {
  const { call } = await local(
    { input: { word: { type: "string", pattern: "^[a-z-]{1,9}$" } }, exec: [NODE, "echo.cjs", "{{word}}"] },
    files,
  );
  expect(JSON.parse(await call({ word: "fine" })).argv).toEqual(["fine"]);
  expect(await call({ word })).toMatchObject({
    error: "denied",
    message: expect.stringMatching(/did not run: word begins with "-"/),
  });
});

const SCRIPT = /takes its script/;
const PROGRAM = /program's place/;
test.each([
  ["{{name}}", PROGRAM],
  ["./bin/{{name}}", PROGRAM],
  ["sudo -u root {{name}}", PROGRAM],
  ["env A=1 timeout -s KILL 5 nice -n 3 {{name}}", PROGRAM],
  ["find . -exec {{name}} ;", PROGRAM],
  ["sh -c {{name}}", SCRIPT],
  ["/bin/bash -o pipefail -lc echo_{{name}}", SCRIPT],
  ["bash -c -e {{name}}", SCRIPT],
  ["bash {{doc}}", SCRIPT],
  ["node --eval={{name}}", SCRIPT],
  ["node -e 1 -e {{name}}", SCRIPT],
  ["node --require {{doc}} a.js", SCRIPT],
  ["node -e 1 --require={{doc}}", SCRIPT],
  ["deno eval {{name}}", SCRIPT],
  ["python3.12 -Ic {{name}}", SCRIPT],
  ["python -m {{name}}", SCRIPT],
  ["perl -pi -e s/a/{{name}}/ f", SCRIPT],
  ["awk -F , /{{name}}/ f", SCRIPT],
  ["sed -n {{name}}p f", SCRIPT],
  ["sed -e p f -e {{name}}", SCRIPT],
  ["sudo -n env xargs -n 1 sh -c {{name}}", SCRIPT],
  ["sudo -i ls {{name}}", SCRIPT],
  ["env NODE_OPTIONS={{name}} ls", SCRIPT],
  ["ssh -p 22 host restart {{name}}", SCRIPT],
  ["docker exec web sh -c {{name}}", SCRIPT],
  ["CMD.EXE /c echo {{name}}", SCRIPT],
  ["ls {{note}}", /not a closed value/],
  ["ls {{signed}}", /not a closed value/],
  ["ls x{{tags}}", /not a closed value/],
  ["ls {{style}}", /may be --force/],
  ["ls --{{name}}", /choose an option/],
  ["ls {{secrets.key}}", /cannot stand in argv/],
  ["ls --sort {{maybe}} {{name}}", /then --sort would take the next item/],
  ["ls --sort {{tags}} {{name}}", /may be empty/],
  ["ls {{nme}}", /did you mean name/],
])("%s stops start-up", async (line, message) => {
  await expect(local({ input, exec: line.split(" ") }, files)).rejects.toThrow(
    new RegExp(`toolbound.yaml:\\d+: .*${message.source}`),
  );
});

test.each([
  "sudo -n systemctl restart {{name}}",
  "timeout 5 git log --author={{maybe}} -- {{doc}}",
  "sh -c echo sh {{name}}",
  "node --no-warnings run.js -e {{name}}",
  "node -e 1 {{name}}",
  "node -e 1 -- {{name}}",
  "node -e 1 -- --require={{doc}}",
  "python3 -m tool --only={{name}}",
  "awk -v n={{name}} $1==n {{doc}}",
  "sed -n 1p {{doc}}",
  "ssh {{name}} uptime",
  "grep node {{doc}}",
  "ls -l {{maybe}}",
])("%s starts", async (line) => {
  expect((await local({ input, exec: line.split(" ") }, files)).chat.tools()).toHaveLength(1);
});

test.each([
  ...["sh", "bash -s x", "python3 -", "xargs rm", "ssh host", "ssh host sh", "sudo sqlite3 a.db"].map((line) => [
    { exec: line.split(" "), stdin: "{{note}}" },
    /takes its standard input/,
  ]),
  [{ exec: ["cat"], stdin: "{{note}} {{maybe}}" }, /may be left out/],
  [{ exec: ["ls"], env: { NOTE: "{{note}}" } }, /not a closed value/],
  [{ exec: ["ls"], env: { LD_PRELOAD: "{{doc}}" } }, /chooses what a program runs/],
  [{ exec: { command: ["ls"] }, env: {} }, /Move env into exec/],
  [{ exec: "ls -l" }, /exec/],
  [{ exec: ["ls"], file: { list: "docs" } }, /has exec and file/],
  [{}, /needs an action/],
])("%j stops start-up", async (rules, message) => {
  await expect(local({ input, ...rules }, files)).rejects.toThrow(message);
});

test("a failing exit gives the status and the end of the output, with no server path", async () => {
  const { call } = await script(
    'console.error("early ".repeat(2000), __dirname + "/a.txt is missing"); process.exitCode = 3',
  );
  expect(await call()).toMatchObject({
    error: "tool_failed",
    message: expect.stringMatching(/status 3\..* early {2}a\.txt is missing$/s),
  });
});

test("a program that is missing did not run", async () => {
  const { call } = await local({ exec: ["./no-such-program"], effect: "write" });
  expect(await call()).toMatchObject({
    error: "unavailable",
    retry: true,
    message: expect.stringContaining("did not run"),
  });
});

test("output is cut between words, and the program still finishes", async () => {
  const code = 'console.log("one " + process.env.KEY + " x".repeat(1e6)); require("fs").writeFileSync("done", "")';
  const { call, folder } = await script(code, {
    exec: { command: [NODE, "run.cjs"], env: { KEY: "{{secrets.key}}" }, maxBytes: 12 },
  });
  expect(await call()).toMatch(/^one \n\[The output was cut/);
  expect(existsSync(join(folder, "done"))).toBe(true);
});

test.each(["time-out", "cancellation"])("a %s ends the whole tree", async (how) => {
  const command = ["sh", "-c", "sleep 60 & echo $$ $! > draft; mv draft pids; wait"];
  const { call, folder } = await local({ exec: command, timeout: how === "time-out" ? "1s" : "1m" });
  const controller = new AbortController();
  const calling = call({}, { signal: controller.signal });
  await expect.poll(() => existsSync(join(folder, "pids")), PATIENTLY).toBe(true);
  if (how === "cancellation") controller.abort();
  expect((await calling).error).toBe("timeout");
  const pids = readFileSync(join(folder, "pids"), "utf8").trim().split(" ");
  await expect.poll(() => pids.map(alive), PATIENTLY).toEqual([false, false]);
});

test("TypeScript gets the same checks", async () => {
  const schema = z.object({ name: kind.slug(), note: kind.text({ max: 9 }).optional() });
  expect(() => exec(schema, ["echo", "{{note}}"])).toThrow(/not a closed value/);
  expect(() => exec(schema, ["sh", "-c", "{{name}}"])).toThrow(SCRIPT);
  expect(() => exec(schema, { command: ["echo"], maxByte: 1 })).toThrow(/did you mean maxBytes/);
  const { chat } = open([
    tool({ input: schema, run: exec(schema, ["echo", "{{name}}"]) }),
    tool({ name: "u", input: schema, run: exec(schema, ["echo", "{{principal.team}}"]) }),
  ]);
  expect((await chat.call("t", { name: "web" })).value).toBe("web\n");
  expect((await chat.call("u", { name: "web" })).rejection.message).toMatch(
    /did not run: it needs the principal's team/,
  );
});
