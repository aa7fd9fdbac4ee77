import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { BurstReader } from "../../src/wire/burst-reader.ts";

const LINES = Array.from({ length: 100 }, (_, at) => `line ${at}`.padEnd(40, "."));

function fed(text) {
  const seen = [];
  const reader = new BurstReader({ onLine: (line) => seen.push(line) });
  reader.push(Buffer.from(text));
  return { seen, reader };
}

test("half of a burst is read at once, and the rest in the next turn", async () => {
  const { seen } = fed(`${LINES.join("\n")}\n`);
  expect(seen).toEqual(LINES.slice(0, 51));
  await setImmediate();
  expect(seen).toEqual(LINES);
});

test("a few lines are read at once, however long", () => {
  expect(fed(`${"a".repeat(5000)}\n`.repeat(4)).seen).toHaveLength(4);
});

test("more input, or its end, never overtakes the second half", async () => {
  const more = fed(LINES.join("\n"));
  more.reader.push(Buffer.from("\nlast\n"));
  const ended = fed(LINES.join("\n"));
  ended.reader.end();
  expect([more.seen, ended.seen]).toEqual([[...LINES, "last"], LINES]);
  await setImmediate();
  expect([more.seen.length, ended.seen.length]).toEqual([101, 100]);
});
