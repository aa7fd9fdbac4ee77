import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { joinCalls } from "../../src/audit/calls.ts";
import { openLog } from "../../src/audit/open.ts";
import { scratch } from "../scratch.js";
import { decision, outcome, pathsIn, recordsIn, writeLog } from "./sample.js";

test("the files of several processes are merged by time", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const folder = scratch();
  const logs = [openLog(folder), openLog({ folder, fileBytes: 20_000 }), openLog(folder)];
  const calls = Array.from({ length: 1500 }, (_, call) => String(call));
  for (const call of calls) {
    await logs[(call % 7) % 3].write(decision(call, { tool: "語".repeat(50) }));
    vi.setSystemTime(Date.now() + 1);
  }
  for (const log of logs) await log.close();
  const onBytes = vi.fn();
  const records = await recordsIn(folder, { onBytes });
  expect(records.flatMap(({ call }) => call ?? [])).toEqual(calls);
  const total = pathsIn(folder).reduce((sum, path) => sum + statSync(path).size, 0);
  expect(onBytes).toHaveBeenLastCalledWith(total, total);
});

test("a line with no record is reported, and a torn one is not", async () => {
  const folder = scratch();
  await writeLog(folder, [decision(1)]);
  appendFileSync(pathsIn(folder)[0], 'null\n{"v":1,"se');
  const onUnreadable = vi.fn();
  expect(await recordsIn(folder, { onUnreadable })).toHaveLength(3);
  expect(onUnreadable.mock.calls).toEqual([[expect.stringMatching(/jsonl$/), 4]]);
  expect(await recordsIn(join(folder, "none"))).toEqual([]);
});

test("a call meets its outcome however many overtake it", async () => {
  const quick = Array.from({ length: 3000 }, (_, call) => [decision(call), outcome(call)]).flat();
  const rows = [];
  for await (const row of joinCalls([decision("slow"), decision("hung"), ...quick, outcome("slow")])) {
    rows.push([row.record.call, row.outcome?.call]);
  }
  expect(rows).toHaveLength(3002);
  expect(rows.slice(-3)).toEqual([
    ["2999", "2999"],
    ["slow", "slow"],
    ["hung", undefined],
  ]);
});
