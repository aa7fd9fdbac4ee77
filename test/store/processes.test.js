import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readLog } from "../../src/audit/read.ts";
import { open } from "../boundary/setup.js";
import { cases } from "../effort.js";
import { scratch } from "../scratch.js";

const range = (start, length) => Array.from({ length }, (_, n) => start + n);
const ran = (state) => readFileSync(join(state, "ran"), "utf8").split("\n").slice(0, -1).map(Number);

function tally(verdicts) {
  const counts = {};
  for (const verdict of verdicts.flat()) counts[verdict] = (counts[verdict] ?? 0) + 1;
  return counts;
}

function racers(state, count) {
  const start = async () => {
    const child = fork(join(import.meta.dirname, "../fixtures/racer.js"), [state], { execArgv: [] });
    const exited = once(child, "exit");
    const kill = () => {
      child.kill("SIGKILL");
      return exited;
    };
    onTestFinished(kill);
    await once(child, "message");
    const call = async (tool, ns, inTurn) => {
      child.send({ tool, ns, inTurn });
      return (await once(child, "message"))[0];
    };
    return { call, kill };
  };
  return Promise.all(range(0, count).map(start));
}

test.each([2, 5])("200 calls of %i processes, which race to make the store too, run exactly 25", async (count) => {
  const state = scratch();
  const all = await racers(state, count);
  const verdicts = await Promise.all(all.map(({ call }) => call("few", range(0, 200 / count))));
  expect(tally(verdicts)).toEqual({ ok: 25, limit_exceeded: 175 });
  expect(ran(state)).toHaveLength(25);
});

test("one grant under 20 racing calls runs once", async () => {
  const state = scratch();
  const both = await racers(state, 2);
  const race = async () => tally(await Promise.all(both.map(({ call }) => call("asks", Array(10).fill(7)))));
  expect(await race()).toEqual({ approval_required: 20 });
  const { approvals } = open([], { state }).boundary;
  const requests = await approvals.list();
  expect(requests).toHaveLength(1);
  await approvals.approve(requests[0].id);
  expect(await race()).toEqual({ ok: 1, approval_required: 19 });
  expect(ran(state)).toEqual([7]);
});

test("kill -9 at random moments overspends nothing, and whatever ran is in the log", async () => {
  const state = scratch({ ran: "" });
  const rounds = Math.min(cases(6), 6);
  const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 8 })), { seed: 4, numRuns: 2 * rounds });
  for (let round = 0; round < rounds; round++) {
    const both = await racers(state, 2);
    const killed = both.map(async ({ call, kill }, which) => {
      const index = round * 2 + which;
      // The first round is killed while it makes the store, and the others in the middle of their calls.
      if (round > 0) await call("many", [index * 1000]);
      call("many", range(index * 1000 + 1, 900), true);
      await sleep(delays[index] * (round === 0 ? 5 : 1));
      await kill();
    });
    await Promise.all(killed);
  }
  const [last] = await racers(state, 1);
  expect(tally(await last.call("many", range(20_000, 301)))).toHaveProperty("limit_exceeded");

  const allowed = [];
  for await (const record of readLog(join(state, "audit"))) {
    if (record.verdict === "allowed") allowed.push(record.arguments.n);
  }
  expect(ran(state).filter((n) => !allowed.includes(n))).toEqual([]);
  expect(allowed.length).toBeLessThanOrEqual(300);
  // Each kill can waste at most the one call that had been counted.
  expect(ran(state).length).toBeGreaterThanOrEqual(300 - delays.length);
}, 60_000);

test("the repeat of a write whose process was killed asks first, and only then", async () => {
  const state = scratch();
  const [doomed, other] = await racers(state, 2);
  expect(await doomed.call("hangs", [0])).toEqual(["ok"]);
  expect(await doomed.call("hangs", [1])).toBe("running");
  expect(await other.call("hangs", [1])).toBe("running");
  await doomed.kill();
  const [next] = await racers(state, 1);
  expect(await next.call("hangs", [0, 1])).toEqual(["ok", "approval_required"]);
  const [{ id, reason }] = await open([], { state }).boundary.approvals.list();
  expect(reason).toContain("whether it took effect is unknown");
  await open([], { state }).boundary.approvals.approve(id);
  expect(await next.call("hangs", [1])).toBe("running");
});
