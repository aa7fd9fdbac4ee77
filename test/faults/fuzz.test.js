// For a longer run: FUZZ_SEED=2 TEST_EFFORT=400 npx vitest run test/faults/fuzz.test.js
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cases } from "../effort.js";
import { scratch } from "../scratch.js";

const { FUZZ_SEED = "1" } = process.env;
const count = cases(125);
const timeout = 60_000 + 200 * count;

const TARGETS = [
  "json/json",
  "json/numbers",
  "wire/framing",
  "wire/requests",
  "wire/answers",
  "declarations/placeholders",
  "declarations/fields",
  "declarations/statements",
  "declarations/policies",
  "schemas/schemas",
];

async function fuzz() {
  const args = ["--max-old-space-size=256", join(import.meta.dirname, "fuzz/run.js"), FUZZ_SEED, count, ...TARGETS];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: scratch(), timeout });
  return JSON.parse(stdout);
}

let reports;

test.each(TARGETS)(`%s holds on generated input, with the seed ${FUZZ_SEED}`, { timeout }, async (target) => {
  reports ??= fuzz();
  const { cases: tried, accepted, findings } = (await reports)[target];
  expect(findings).toEqual([]);
  // A generator whose every input is refused would prove nothing.
  expect(accepted / tried).toBeGreaterThan(0.05);
});
