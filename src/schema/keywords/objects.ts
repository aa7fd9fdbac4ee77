import type { Issue } from "../issue.ts";
import { isObject, isOwn, type JsonObject, own } from "../json.ts";
import { compilePattern } from "../pattern.ts";
import { didYouMean } from "../suggest.ts";
import { conjuncts, isSchema, named, names } from "../walk.ts";
import { all, type Builder, descend, enough, issue, lazy, pass, plural, rule, type Test } from "./test.ts";
import { constantsOf } from "./values.ts";

const LEAVE_OUT = "; if you do not need this field, leave it out";

export function objectTest(schema: JsonObject, builder: Builder): Test<JsonObject> {
  const { minProperties: min, maxProperties: max, propertyNames, dependentRequired } = schema;
  const tests: Test<JsonObject>[] = [];
  if (schema.properties || schema.required || schema.patternProperties || schema.additionalProperties !== undefined) {
    tests.push(eachMember(schema, builder));
  }
  if (typeof min === "number") {
    tests.push(
      rule((value) => Object.keys(value).length >= min, "too_short", `must have at least ${plural(min, "key")}`),
    );
  }
  if (typeof max === "number") {
    tests.push(
      rule((value) => Object.keys(value).length <= max, "too_long", `must have at most ${plural(max, "key")}`),
    );
  }
  if (isSchema(propertyNames)) tests.push(eachKey(builder.build(propertyNames)));
  for (const [key, needs] of isObject(dependentRequired) ? Object.entries(dependentRequired) : []) {
    tests.push(given(key, requiring(names(needs), `is required when ${key} is given`, schema, builder)));
  }
  for (const [key, child] of named(schema.dependentSchemas)) tests.push(given(key, builder.build(child)));
  return all(tests);
}

function eachMember(schema: JsonObject, builder: Builder): Test<JsonObject> {
  const { additionalProperties: additional } = schema;
  const required = new Set(names(schema.required));
  const fields = new Map<string, { test: Test; required: boolean }>();
  for (const [key, child] of named(schema.properties)) {
    fields.set(key, { test: builder.build(child), required: required.has(key) });
  }
  const patterns = named(schema.patternProperties).map(([source, child]) => ({
    matches: compilePattern(source),
    test: builder.build(child),
  }));
  const other = additional === false ? undefined : isSchema(additional) ? builder.build(additional) : pass;
  const complete = requiring([...required], "is required", schema, builder);
  const allowed = lazy(() => named(schema.properties).flatMap(([key, child]) => (child === false ? [] : [key])));

  return (value, out) => {
    let ok = true;
    let absent = required.size;
    for (const key in value) {
      if (!isOwn.call(value, key)) continue;
      const member = value[key] ?? null;
      const field = fields.get(key);
      let test = field?.test;
      if (patterns.length > 0) test = withPatterns(patterns, key, test);
      test ??= other;
      if (field?.required) absent--;
      if (test === undefined) out?.push(unknownKey(key, allowed(), value, schema));
      else if (descend(test, member, key, out, member === "" && field?.required === false ? LEAVE_OUT : "")) continue;
      if (enough(out)) return false;
      ok = false;
    }
    return (absent === 0 || complete(value, out)) && ok;
  };
}

function withPatterns(patterns: { matches(key: string): boolean; test: Test }[], key: string, declared?: Test) {
  const tests = declared ? [declared] : [];
  for (const { matches, test } of patterns) if (matches(key)) tests.push(test);
  return tests.length > 0 ? all(tests) : undefined;
}

export function unknownKey(key: string, allowed: readonly string[], value: JsonObject, schema: JsonObject): Issue {
  const unused = allowed.filter((name) => !Object.hasOwn(value, name));
  const patterns = named(schema.patternProperties).map(([source]) => source);
  const advice =
    didYouMean(key, unused) ||
    didYouMean(key, allowed) ||
    (patterns.length ? `; other keys must match ${patterns.join(" or ")}` : "");
  return issue("unknown_key", `is not an argument${advice}`, undefined, allowed, [key]);
}

function requiring(keys: readonly string[], message: string, schema: JsonObject, { root }: Builder): Test<JsonObject> {
  return (value, out) => {
    let ok = true;
    for (const key of keys) {
      if (Object.hasOwn(value, key)) continue;
      if (enough(out)) return false;
      const child = isObject(schema.properties) ? own(schema.properties, key) : undefined;
      const parts = !isObject(child) ? [] : child.$ref || child.allOf ? conjuncts(root, [child]) : [child];
      out?.push(issue("missing", message, undefined, parts.map(constantsOf).find(Boolean), [key]));
      ok = false;
    }
    return ok;
  };
}

function given(key: string, test: Test<JsonObject>): Test<JsonObject> {
  return (value, out) => !Object.hasOwn(value, key) || test(value, out);
}

function eachKey(test: Test): Test<JsonObject> {
  return (value, out) => {
    let ok = true;
    for (const key of Object.keys(value)) {
      if (test(key)) continue;
      if (enough(out)) return false;
      const why: Issue[] = [];
      test(key, why);
      out?.push(
        issue("unknown_key", `is not a valid key: a key ${why[0]?.message}`, undefined, why[0]?.allowed, [key]),
      );
      ok = false;
    }
    return ok;
  };
}
