import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { draftPolicy } from "../../src/policy/draft/draft.ts";
import { loadPolicy } from "../../src/policy/load.ts";
import { FAMILIES } from "../../src/testing/families.ts";
import { runTests } from "../../src/testing.ts";
import { scratch } from "../scratch.js";

const LISTS = fileURLToPath(new URL("../../../shared/corpus/tool-lists", import.meta.url));
const SERVER = fileURLToPath(new URL("../fixtures/list-server.js", import.meta.url));

async function reportsFor(file, base) {
  const { tools } = JSON.parse(readFileSync(join(LISTS, file), "utf8"));
  const entry = { command: process.execPath, args: [SERVER, join(LISTS, file)] };
  const draft = draftPolicy([{ name: "upstream", entry, folders: [], tools }], { base, schemaUrl: "schema.json" });
  const config = join(base, `${file}.yaml`);
  writeFileSync(config, draft.text);
  const options = await loadPolicy(config);
  const report = await runTests(options).finally(() => options.resources.close());
  return report.tools.map((one) => ({ file, ...one }));
}

test("public tools get a passing call, and only their loose strings are findings", { timeout: 900_000 }, async () => {
  const base = scratch();
  const reports = [];
  for (const file of readdirSync(LISTS)) reports.push(...(await reportsFor(file, base)));

  const findings = reports.flatMap(({ file, tool, findings }) => findings.map((one) => ({ file, tool, ...one })));
  const loose = ({ family, message }) => message === "got through" && FAMILIES.some(({ name }) => name === family);
  const others = findings.filter((one) => !loose(one));
  const passing = reports.filter((one) => one.passing).length;
  const untested = others.filter(({ family }) => family === "no passing call");
  const calls = reports.reduce((sum, one) => sum + one.calls, 0);
  console.log(
    `${passing} of ${reports.length} tools have a passing call; ${untested.length} fields have none; ${calls} calls`,
  );
  expect(others.filter((one) => !untested.includes(one))).toEqual([]);
  expect(passing / reports.length).toBeGreaterThanOrEqual(0.99);
});
