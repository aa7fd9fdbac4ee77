import { copyFileSync, existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLog } from "../../src/audit/open.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { scratch } from "../scratch.js";
import { decision, pathsIn, recordsIn, writeLog } from "./sample.js";

const DAY = 86_400_000;
const codes = (findings) => findings.map(({ code, line }) => (line ? `${code}:${line}` : code));
const change = (path, edit) => writeFileSync(path, edit(readFileSync(path, "utf8")));
const byLine = (edit) => (text) => `${edit(text.trim().split("\n")).join("\n")}\n`;

async function verified(options = {}) {
  const folder = scratch();
  await writeLog({ folder, ...options }, [decision(1), decision(2), decision(3)]);
  expect(await verifyLog(folder, options)).toMatchObject({ ok: true, notices: [] });
  return { folder, paths: pathsIn(folder) };
}

function fakeClock() {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  return (ms) => vi.advanceTimersByTime(ms);
}

test.each([
  ["an edit", (text) => text.replace('"call":"2"', '"call":"9"'), ["edited:3"], []],
  ["an edit of spacing", (text) => text.replace('"call":"2"', '"call": "2"'), ["edited:3"], []],
  ["a removed record", byLine((lines) => lines.toSpliced(2, 1)), ["out_of_sequence:3"], []],
  ["a removed first record", byLine((lines) => lines.slice(1)), ["out_of_sequence:1"], []],
  ["a removed last call", byLine((lines) => lines.toSpliced(3, 1)), ["out_of_sequence:4"], []],
  ["a swap", byLine(([a, b, c, ...rest]) => [a, c, b, ...rest]), ["out_of_sequence:2"], []],
  ["a repeat", byLine((lines) => [...lines, lines[1]]), ["out_of_sequence:6"], []],
  ["a broken line", byLine((lines) => lines.with(2, lines[2].slice(0, 50))), ["unreadable:3"], []],
  ["an edited last line with no break", (text) => text.trim().replace('"close"', '"note"'), ["edited:5"], []],
  ["a torn last line", (text) => text.slice(0, -30), [], ["torn:5"]],
  ["no closing record", byLine((lines) => lines.slice(0, -1)), [], ["not_closed"]],
  ["a copy saved on Windows", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`, [], []],
  ["no last line break", (text) => text.trim(), [], []],
])("%s", async (_name, edit, failures, notices) => {
  for (const key of [undefined, "secret"]) {
    const { folder, paths } = await verified({ key });
    change(paths[0], edit);
    const result = await verifyLog(folder, { key });
    expect([result.ok, codes(result.failures), codes(result.notices)]).toEqual([
      failures.length === 0,
      failures,
      notices,
    ]);
  }
});

test("a crash at any byte is no failure", async () => {
  const folder = scratch();
  await writeLog(folder, [decision(1, { tool: "é😀" })]);
  const [path] = pathsIn(folder);
  const whole = readFileSync(path);
  for (let end = 0; end < whole.length; end++) {
    writeFileSync(path, whole.subarray(0, end));
    expect((await verifyLog(folder)).failures).toEqual([]);
  }
});

test.each([
  ["secret", undefined, "key_needed:1"],
  ["secret", "other", "wrong_key:1"],
  [undefined, "secret", "not_keyed:1"],
])("written with the key %s and checked with %s", async (written, key, code) => {
  const { folder } = await verified({ key: written });
  expect(codes((await verifyLog(folder, { key })).failures)).toEqual([code]);
});

test.each([0, 1, 2])("file %i of a series is missed", async (at) => {
  const { folder, paths } = await verified({ fileBytes: 1 });
  expect(paths).toHaveLength(3);
  rmSync(paths[at]);
  expect((await verifyLog(folder)).failures).toMatchObject([{ code: "missing_file", file: basename(paths[at]) }]);
});

test("a cut end fails when another file follows, and so does a copied file", async () => {
  const { folder, paths } = await verified({ fileBytes: 1 });
  change(paths[0], (text) => text.slice(0, -30));
  copyFileSync(paths[1], join(folder, "copy.jsonl"));
  expect(codes((await verifyLog(folder)).failures)).toEqual(["renamed:1", "cut"]);
});

test("keepMs removes old files of the log alone, and excuses only those", async () => {
  const advance = fakeClock();
  const folder = scratch({ "0-mine.txt": "mine" });
  const log = openLog({ folder, key: "k", keepMs: 5 * DAY });
  for (let day = 0; day < 6; day++) {
    await log.write(decision(day));
    utimesSync(pathsIn(folder).at(-1), new Date(), new Date());
    advance(2 * DAY);
  }
  await log.close();
  const calls = (await recordsIn(folder)).flatMap(({ call }) => call ?? []);
  expect(calls.slice(-3)).toEqual(["3", "4", "5"]);
  expect(calls).not.toContain("0");
  expect(existsSync(join(folder, "0-mine.txt"))).toBe(true);
  expect((await verifyLog(folder, { key: "k" })).failures).toEqual([]);
  rmSync(pathsIn(folder).at(-2));
  expect(codes((await verifyLog(folder, { key: "k" })).failures)).toEqual(["missing_file"]);
});

test("a process whose file was removed starts another, and the loss shows", async () => {
  const advance = fakeClock();
  const folder = scratch();
  const log = openLog(folder);
  await log.write(decision(1));
  rmSync(folder, { recursive: true });
  advance(1000);
  await log.write(decision(2));
  await log.close();
  expect((await recordsIn(folder))[1].call).toBe("2");
  expect(codes((await verifyLog(folder)).failures)).toEqual(["missing_file"]);
});
