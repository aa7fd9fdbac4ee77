// Inputs that once broke a parser.
import { expect, test } from "vitest";
import { readPolicy } from "../../src/policy/read.ts";

const nested = [..."bcdefghi"].map((name, at) => `${name}: &${name} [${Array(9).fill(`*${"abcdefgh"[at]}`)}]`);

test.each([
  ["a merge of something that is no map", "version: 1\ntools: { <<: 3 }"],
  ["a map that merges itself", "version: 1\ntools: &t { <<: *t }"],
  ["anchors that multiply", ["a: &a [1]", ...nested].join("\n")],
])("a policy with %s is a mistake in that file", (_name, text) => {
  expect(() => readPolicy("p.yaml", text)).toThrow(/^p\.yaml:\d+: The file's anchors cannot be expanded/);
});

test("a thousand tools may share an anchor", () => {
  const tools = Array.from({ length: 1000 }, (_, n) => `  t${n}: { <<: *read }`);
  const text = ["version: 1", "tools:", "  first: &read { from: up, effect: read }", ...tools].join("\n");
  expect(readPolicy("p.yaml", text).written.tools.t999).toEqual({ from: "up", effect: "read" });
});
