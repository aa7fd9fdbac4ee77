import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { compileArguments } from "../../src/schema/arguments.ts";
import { normalize } from "../../src/schema/normalize.ts";
import { recordedCalls, toolSchemas } from "./corpus.js";

function isUndeclared(schema, path) {
  const step = (node, key) => (typeof key === "number" ? node.items : node.properties[key]);
  return !Object.hasOwn(path.slice(0, -1).reduce(step, schema).properties ?? {}, path.at(-1));
}

test("every valid recorded call is accepted, but for undeclared keys", () => {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const valid = recordedCalls().filter(({ schema, args }) => ajv.validate(schema, args));
  expect(valid.length).toBeGreaterThan(2400);
  const wrong = valid.flatMap(({ schema, args }) =>
    compileArguments(normalize(schema))
      .check(structuredClone(args))
      .filter(({ code, path }) => code !== "unknown_key" || !isUndeclared(schema, path)),
  );
  expect(wrong).toEqual([]);
});

test("every real tool's schema refuses a stray key, unless its references lead nowhere", () => {
  const refusals = [];
  const schemas = toolSchemas();
  for (const schema of schemas) {
    let issues;
    try {
      issues = compileArguments(normalize(schema)).check({ stray_key: 1 });
    } catch (error) {
      refusals.push(error.message);
      continue;
    }
    expect(issues).toContainEqual(expect.objectContaining({ code: "unknown_key", path: ["stray_key"] }));
  }
  expect(refusals.filter((message) => !message.includes("leads to no schema"))).toEqual([]);
  expect(refusals.length).toBeLessThan(schemas.length / 100);
});
