import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

const NETWORK_OR_DATABASE = /^node:(https?|http2|tls|sqlite|internal\/deps\/undici\/undici)$/;

function loadedBy(entry) {
  const { packages, builtIn } = JSON.parse(
    execFileSync(process.execPath, [join(import.meta.dirname, "loaded.js"), entry]),
  );
  return [...packages, ...builtIn.filter((name) => NETWORK_OR_DATABASE.test(name))];
}

test.each([
  ["toolbound", ["zod"]],
  ["toolbound/providers", []],
  ["toolbound/mcp", []],
])("importing %s loads no database, HTTP or YAML code", (entry, expected) => {
  expect(loadedBy(entry)).toEqual(expected);
});

test("a policy's reader loads YAML, and no driver or zod", () => {
  expect(loadedBy("toolbound/policy").filter((name) => /^(yaml|zod|pg|libsql|undici|@redis|node:)/.test(name))).toEqual(
    ["yaml"],
  );
});

test("the probe sees a built-in module too", () => {
  expect(loadedBy("node:https")).toContain("node:https");
});

test("the actions load no YAML", () => {
  expect(loadedBy("toolbound/actions")).not.toContain("yaml");
});
