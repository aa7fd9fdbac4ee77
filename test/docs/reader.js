// Follows a guide as its reader would: saves its files, types its commands, and compares what they print.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { expect } from "vitest";
import { MAIN } from "../command.js";
import { FILESYSTEM, NPX_FILESYSTEM } from "../warm/spawn.js";
import { PAGES, project, ROOT } from "./manual.js";

const STEP = /^## ([^\n]+)$|(?:(Save|Add|Replace) [^.:]*?`([^`\s]+)`(?: with)?:\n\n)?^```(\w+)\n(.*?)^```$/gms;
const ID = /\b[0-9a-f]{8,16}\b/g;

/** The real npx takes a second at each start, and not every machine has sqlite3. */
const PROGRAMS = {
  toolbound: `exec node "${MAIN}" "$@"`,
  npx: `case "$1 $2" in
    "--no --") shift 2; exec "$@";;
    "${NPX_FILESYSTEM}") shift 2; exec node "${FILESYSTEM}" "$@";;
  esac; echo "$2 is not installed." >&2; exit 1`,
  sqlite3: `exec node -e 'new (require("${ROOT}/node_modules/libsql"))(process.argv[1]).exec(process.argv[2])' "$@"`,
};

const CHANGES = {
  Save: (_file, block) => block,
  Add: (file, block) => readFileSync(file, "utf8") + block,
  Replace: (file, block) => readFileSync(file, "utf8").replace(/^tools:.*/ms, () => block),
};

/** Leaves out of a line what differs at each run. */
const steady = (line) =>
  line
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/[\d.]+ ms/g, "DURATION")
    .replace(ID, "ID")
    .replace(/ID-\d+/g, "CALL")
    .replace(/ +/g, " ")
    .trim();

/** On the page, an ellipsis stands for any text. */
const patternOf = (shown) =>
  new RegExp(
    `^${steady(shown)
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replaceAll("…", ".*")}$`,
  );

const typed = new Set();

/** Starts a command line. Each of our commands gets a new process the first time, and a warm one after that. */
function start(line, options) {
  const [, words, command] = /^(?:npx --no -- )?toolbound ((\w+).*)/.exec(line) ?? [];
  if (!words || !typed.has(command)) {
    typed.add(command);
    return spawn("sh", ["-c", `exec 2>&1; ${line}`], options);
  }
  const args = execFileSync("sh", ["-c", `printf '%s\\0' ${words}`], { ...options, encoding: "utf8" }).split("\0");
  return spawn(process.execPath, [MAIN, ...args.slice(0, -1)], options);
}

/** What a terminal would show of a command line, and its status. */
async function run(line, options) {
  const child = start(line, options);
  let stdout = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      stdout += text;
    });
  child.stdin.end();
  const [status] = await once(child, "close");
  return { status, stdout };
}

/** A home folder with toolbound installed. */
export function newHome() {
  const programs = Object.entries(PROGRAMS).map(([program, text]) => [`bin/${program}`, `#!/bin/sh\n${text}\n`]);
  const home = project(Object.fromEntries(programs));
  for (const [file] of programs) chmodSync(join(home, file), 0o755);
  return home;
}

/**
 * Takes every step of a guide. `byHand` has what the reader does in another program, keyed by a section's heading.
 * It is done as that section begins, and returns the text that the section's `text` block shows.
 */
export async function follow(guide, home, byHand = {}) {
  const page = PAGES.get(`docs/guides/${guide}.md`);
  const env = { HOME: home, PATH: join(home, "bin") + delimiter + process.env.PATH };
  const realIds = new Map();
  let cwd = home;
  let commands = 0;

  async function type(step) {
    const [line, ...shown] = step.split("\n").filter(Boolean);
    const [command, exit = 0] = line.replace(ID, (id) => realIds.get(id) ?? id).split(/ +# exits /);
    const { status, stdout } = await run(command, { cwd, env });
    expect(status, `${line}\n${stdout}`).toBe(Number(exit));
    const printed = stdout
      .replaceAll(home, "/home/you")
      .replace(new RegExp(`(?<= )${userInfo().username}\\b`, "g"), "you")
      .split("\n");
    for (const text of shown) {
      const at = printed.findIndex((each) => patternOf(text).test(steady(each)));
      expect(at, `${line}\ndid not print\n${text}\nbut\n${stdout}`).not.toBe(-1);
      const ids = printed.splice(0, at + 1)[at].match(ID);
      for (const [index, id] of (text.match(ID) ?? []).entries()) realIds.set(id, ids[index]);
    }
    cwd = resolve(cwd, /&& cd (\S+)$/.exec(command)?.[1] ?? ".");
    commands++;
  }

  let seen;
  for (const [, heading, change, path, language, block] of page.matchAll(STEP)) {
    if (heading) seen = await byHand[heading]?.();
    else if (language === "console") for (const step of block.split(/^\$ /m).slice(1)) await type(step);
    else if (language === "text") expect(seen).toBe(block.trim());
    else if (change) {
      const file = resolve(cwd, path.replace(/^~/, home));
      writeFileSync(file, CHANGES[change](file, block));
    }
  }
  expect(commands).toBe(page.match(/^\$ /gm).length);
  for (const heading of Object.keys(byHand)) expect(page).toContain(`\n## ${heading}\n`);
}
