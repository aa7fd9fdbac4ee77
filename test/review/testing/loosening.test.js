import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SetupError } from "../../../src/base/errors.ts";
import { formatPath } from "../../../src/json/field-path.ts";
import { loadPolicy } from "../../../src/policy/index.ts";
import { checkLock, describeTests, runTests, writeLock } from "../../../src/testing.ts";
import { scratch } from "../../scratch.js";

const CHECKOUT = join(import.meta.dirname, "../../..");
const EXAMPLE = join(CHECKOUT, "examples/support-desk");
const POLICY = parse(readFileSync(join(EXAMPLE, "toolbound.yaml"), "utf8"));

const more = (number) => [number + 1];
const none = () => [];
const whole = { kind: "raw", reason: "Anything will do." };

/** The looser settings of each key, beside leaving it out. A key that is not listed here fails the test. */
const LOOSER = {
  type: (type) =>
    type === "integer"
      ? ["number"]
      : [
          [type, "number"],
          [type, "null"],
        ],
  enum: (values) => [[...values, "other"]],
  format: none,
  minimum: (number) => [number - 1],
  maximum: more,
  max: more,
  calls: more,
  per: () => ["1s"],
  kind: (kind) => (kind === "fileId" ? ["path"] : []),
  under: (folder) => [`${folder}/..`],
  ext: (ending) => [[ending, ".txt"], ".txt"],
  effect: (effect) => (effect === "write" ? ["read"] : []),
  authorize: (rule) => [`${rule} || principal.id == "bob"`, "true"],
  needsApproval: () => [false, 'principal.id != "ann"'],
  limits: none,
  outward: () => [false],
  afterUntrusted: () => ["allow"],
  query: (sql) => ["customer_id >= $1", "1 = 1"].map((looser) => sql.replace(/customer_id = (\S+)/, looser)),
  columns: (names) => [[...names, "customer_id"]],
  where: (sql) => [`${sql} or true`, "true"],
  exec: (argv) => [[...argv, "--force"]],
  url: (url) => [url.replace("8377", "8378")],
};
/** These say what a tool is, or are as loose as they can be. */
const NO_CONSTRAINT = ["description", "default", "database", "file", "headers", "trusted", "public"];

/** Every way to loosen one constraint below `node`, as its path and its new value. Undefined leaves it out. */
function loosenings(node, path) {
  return Object.entries(node).flatMap(([key, value]) => {
    const at = [...path, key];
    const to = (values) => values.map((changed) => ({ at, changed }));
    if (path.at(-1) === "input")
      return [
        ...to([whole, { ...value, optional: true }].slice(0, "default" in value ? 1 : 2)),
        ...to(value.kind === "slug" ? [{ ...value, max: 101 }] : []),
        ...loosenings(value, at),
      ];
    if (path.at(-1) === "origin") return to([[...value, "user"]]);
    if (NO_CONSTRAINT.includes(key)) return [];
    const inner =
      typeof value === "object" && !["enum", "exec", "columns"].includes(key) ? loosenings(value, at) : undefined;
    if (key === "query" && inner) return inner;
    if (!inner && !LOOSER[key]) throw new Error(`Say how ${formatPath(at)} is loosened.`);
    // With no rule for origins, a write always asks, which is stricter.
    const removed = key === "afterUntrusted" ? [] : [undefined];
    return [...(LOOSER[key] ? to([...removed, ...LOOSER[key](value)]) : []), ...(inner ?? [])];
  });
}

const untrusted = Object.entries(POLICY.tools).filter(([, tool]) => !tool.output?.trusted);
const ALL = [
  ...loosenings(POLICY.tools, ["tools"]),
  ...untrusted.map(([name]) => ({ at: ["tools", name, "output"], changed: { trusted: true } })),
  { at: ["principal", "customer_id"], changed: 8 },
];

function loosened({ at, changed }) {
  const policy = structuredClone(POLICY);
  at.slice(0, -1).reduce((node, key) => node[key], policy)[at.at(-1)] = changed;
  return JSON.stringify(policy);
}

function example() {
  const folder = scratch();
  cpSync(EXAMPLE, folder, { recursive: true, filter: (path) => path !== join(EXAMPLE, "data") });
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(join(CHECKOUT, "node_modules/libsql"), join(folder, "node_modules/libsql"), "junction");
  execFileSync(process.execPath, [join(folder, "setup.js")]);
  return join(folder, "toolbound.yaml");
}

async function tested(config) {
  const options = await loadPolicy(config);
  return runTests(options).finally(() => options.resources.close());
}

test("loosening any one constraint of the example fails a review", { timeout: 120_000 }, async () => {
  const config = example();
  await writeLock(config);
  // Written out again but not changed, it passes both.
  writeFileSync(config, JSON.stringify(POLICY));
  const report = await tested(config);
  expect(report.ok, describeTests(report)).toBe(true);
  expect(await checkLock(config)).toEqual([]);

  const outcomes = [];
  for (const loosening of ALL) {
    writeFileSync(config, loosened(loosening));
    const verdicts = await checkLock(config, { offline: true }).then(
      (changes) => changes.map(({ verdict }) => verdict),
      (error) => (error instanceof SetupError ? ["does not start"] : Promise.reject(error)),
    );
    const outcome = ["does not start", "widened", "changed"].find((verdict) => verdicts.includes(verdict));
    outcomes.push({ place: formatPath(loosening.at), to: JSON.stringify(loosening.changed), outcome });
  }
  expect(outcomes.filter(({ outcome }) => !outcome)).toEqual([]);
  // A policy that does not start fails both commands, but shows nothing of the lock: most must be read and compared.
  expect(outcomes.filter(({ outcome }) => outcome !== "does not start").length).toBeGreaterThan(ALL.length / 2);
});
