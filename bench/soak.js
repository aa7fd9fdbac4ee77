// A million mixed calls with a state folder. The peer of each figure is the same process, earlier in its run.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { readLog } from "../build/audit/read.js";
import { verifyLog } from "../build/audit/verify.js";
import { NAME } from "./gateway/order.js";

const LOAD = fileURLToPath(new URL("soak/load.js", import.meta.url));

/** Runs the load. Throws unless the log verifies and, if it is all kept, tells of every call as it was answered. */
export async function soak(options) {
  const folder = mkdtempSync(join(tmpdir(), "toolbound-soak-"));
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [
      "--expose-gc",
      LOAD,
      folder,
      JSON.stringify(options),
    ]);
    const seen = JSON.parse(stdout);
    const log = join(folder, "state/audit");
    const { failures, notices, files, records } = await verifyLog(log);
    assert.deepEqual([...failures, ...notices], []);
    if (options.keepMs === undefined) await requireEveryCall(log, seen);
    const written = Math.max(...files.map(({ file }) => Number(/(\d+)\.jsonl$/.exec(file)[1])));
    return { ...seen, records, logFiles: { written, kept: files.length } };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function requireEveryCall(log, { answers, runs, conversations }) {
  const logged = { answers: {}, runs: 0, conversations: 0 };
  const running = new Set();
  for await (const { type, call, tool, verdict, outcome = verdict } of readLog(log)) {
    if (type === "outcome") assert(running.delete(call), `${call} has an outcome and no decision.`);
    // Each conversation has one request answered.
    if (type === "approval") logged.conversations++;
    if (verdict === "allowed") {
      running.add(call);
      if (tool !== NAME) logged.runs++;
    } else if (outcome) logged.answers[outcome] = (logged.answers[outcome] ?? 0) + 1;
  }
  assert.deepEqual(logged, { answers, runs, conversations });
}

export default async function suite() {
  const whole = await soak({ calls: 1_000_000 });
  const bounded = await soak({ calls: 100_000, keepMs: 2000, fileBytes: 2 ** 20 });
  console.error(JSON.stringify({ whole, bounded }));
  // The tables that remember recent conversations are full by then.
  const [early, late] = [whole.samples[2], whole.samples.at(-1)];
  const flat = (work, key, unit) => ({
    work,
    ours: late[key],
    peer: early[key],
    peerName: "after 300,000",
    unit,
    target: 0.9,
  });
  const { kept, written } = bounded.logFiles;
  return [
    flat("Heap after a million mixed calls", "heapMiB", "MiB"),
    flat("Resident memory after them", "rssMiB", "MiB"),
    flat("Open files after them", "files", "files"),
    {
      work: "Log left by keep: 2s, of 100,000 calls",
      ours: kept,
      peer: written,
      peerName: "all written",
      unit: "files",
    },
  ];
}
