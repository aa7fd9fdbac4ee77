// node run.js SEED COUNT TARGET…, in a scratch folder. Prints what it found of each target as JSON.
// A target's `make` gives an input. Its `check` throws at a fault, and says whether the input was accepted.
import { Worker } from "node:worker_threads";
import { Random } from "../../../build/review/testing/random.js";

const CASE_MS = 10_000;
const MOST_FINDINGS = 5;

const [seed, count, ...targets] = process.argv.slice(2);
// Only another thread can see that a case never returns. These are the numbers of the target and of its case.
const at = new Int32Array(new SharedArrayBuffer(8));
const WATCH = `const { at, targets } = require("node:worker_threads").workerData;
  let last;
  setInterval(() => {
    const now = "Case " + at[1] + " of " + targets[at[0]];
    if (now !== last) return void (last = now);
    require("node:fs").writeSync(2, now + " does not end.");
    process.kill(process.pid, "SIGKILL");
  }, ${CASE_MS})`;
new Worker(WATCH, { eval: true, workerData: { at, targets } }).unref();

const reports = {};
for (const [index, target] of targets.entries()) {
  const [file, exported] = target.split("/");
  const { make, check, share = 1 } = (await import(`./${file}.js`))[exported];
  const report = { cases: 0, accepted: 0, findings: [] };
  for (; report.cases < count * share && report.findings.length < MOST_FINDINGS; report.cases++) {
    const input = make(new Random(`${seed} ${report.cases}`));
    at.set([index, report.cases]);
    try {
      if (await check(input)) report.accepted++;
    } catch (error) {
      report.findings.push({ input: JSON.stringify(input), error: String(error.stack).slice(0, 700) });
    }
  }
  reports[target] = report;
}
console.log(JSON.stringify(reports));
