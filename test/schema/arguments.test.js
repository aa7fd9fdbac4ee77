import { describe, expect, test } from "vitest";
import { compileArguments } from "../../src/schema/arguments.ts";
import { normalize } from "../../src/schema/normalize.ts";

const build = (schema, options) => compileArguments(normalize(schema), options);
const [text, integer] = [{ type: "string" }, { type: "integer" }];
const object = (properties, rest) => ({ type: "object", properties, ...rest });
const [A, B] = [object({ a: integer }), object({ b: integer })];
const tagged = (kind, properties) => object({ kind: { const: kind }, ...properties }, { required: ["kind"] });
// biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
const when = (condition, consequence) => ({ if: condition, then: consequence });

test("a refusal gives the field, what was received and what is allowed", () => {
  const { check } = build(object({ status: { enum: ["pending", "paid"] }, since: text, limit: integer }));
  expect(check({ status: "paid", limit: 1 })).toEqual([]);
  expect(check({ status: "refunded", limt: 1 })).toStrictEqual([
    {
      path: ["status"],
      code: "not_allowed",
      message: "must be one of the allowed values",
      received: "refunded",
      allowed: ["pending", "paid"],
    },
    {
      path: ["limt"],
      code: "unknown_key",
      message: "is not an argument; did you mean limit?",
      allowed: ["status", "since", "limit"],
    },
  ]);
});

test("a mistake in a custom keyword is found before any call", () => {
  const keywords = {
    "x-mine": () => {
      throw new Error("bad setting");
    },
  };
  expect(() => build(object({ list: { items: text } }), { keywords })).not.toThrow();
  expect(() => build(object({ list: { items: { "x-mine": 1 } } }), { keywords })).toThrow("bad setting");
});

describe("closing", () => {
  test.each([
    ["a root that declares nothing", {}, {}, ["x"]],
    ["a root that is a map", { additionalProperties: text }, {}, ["x"]],
    ["a root that says it is open", { ...A, additionalProperties: true }, { a: 1 }, ["x"]],
    ["a root behind $ref", { $ref: "#/$defs/A", $defs: { A: { ...A, additionalProperties: {} } } }, { a: 1 }, ["x"]],
    ["__proto__", A, { a: 1 }, ["__proto__"]],
    ["items", object({ list: { items: A } }), { list: [{ a: 1 }] }, ["list", 0, "x"]],
    ["a map's values", object({ map: { additionalProperties: A } }), { map: { any: { a: 1 } } }, ["map", "any", "x"]],
    ["a nullable object", object({ o: { anyOf: [A, { type: "null" }] } }), { o: { a: 1 } }, ["o", "x"]],
    ["allOf", { allOf: [A, B] }, { a: 1, b: 1 }, ["x"]],
    ["$ref with neighbours", { ...B, $ref: "#/$defs/A", $defs: { A } }, { a: 1, b: 1 }, ["x"]],
    [
      "an object declared in two parts",
      { allOf: [object({ o: A }), object({ o: B })] },
      { o: { a: 1, b: 1 } },
      ["o", "x"],
    ],
    ["another branch's key", { anyOf: [A, B] }, { a: 1 }, ["b"]],
    [
      "branches beside shared keys",
      { ...A, oneOf: [tagged(1, { b: integer }), tagged(2, { c: integer })] },
      { a: 1, kind: 1, b: 1 },
      ["c"],
    ],
    [
      "a branch that declares nothing",
      { ...A, anyOf: [{ required: ["a"] }, { ...B, required: ["b"] }] },
      { a: 1 },
      ["x"],
    ],
    [
      "a union inside allOf",
      { allOf: [A, { oneOf: [tagged(1, { b: integer }), tagged(2, { c: integer })] }] },
      { a: 1, kind: 1, b: 1 },
      ["c"],
    ],
    ["then", { ...A, ...when({ required: ["a"] }, B) }, { a: 1, b: 1 }, ["x"]],
    ["a key that only not names", { ...A, not: object({ b: { const: 2 } }, { required: ["b"] }) }, { a: 1 }, ["b"]],
    [
      "a dependency beside a union",
      { anyOf: [A, B], dependentSchemas: { a: object({ c: integer }) } },
      { b: 1 },
      ["c"],
    ],
    [
      "a nested branch that declares nothing",
      object({ o: { ...A, anyOf: [{ required: ["a"] }, { ...B, required: ["b"] }] } }),
      { o: { a: 1 } },
      ["o", "x"],
    ],
    [
      "a nested union that declares nothing",
      object({ o: { ...A, anyOf: [{ anyOf: [{ required: ["a"] }] }, { ...B, required: ["b"] }] } }),
      { o: { a: 1 } },
      ["o", "x"],
    ],
    [
      "keys that only a branch's neighbour declares",
      { ...A, allOf: [{ anyOf: [{ required: ["a"] }, B] }] },
      { a: 1 },
      ["x"],
    ],
    ["unevaluatedProperties at the root", { ...A, unevaluatedProperties: text }, { a: 1 }, ["x"]],
    ["then, when it does not apply", { ...A, ...when({ required: ["a"] }, B) }, {}, ["b"]],
    ["dependentSchemas", { ...A, dependentSchemas: { a: B } }, { a: 1, b: 1 }, ["x"]],
    ["recursion", object({ a: integer, next: { $ref: "#" } }), { next: { next: { a: 1 } } }, ["next", "next", "x"]],
    [
      "a definition used alone and extended",
      object({ alone: { $ref: "#/$defs/A" }, more: { allOf: [{ $ref: "#/$defs/A" }, B] } }, { $defs: { A } }),
      { alone: { a: 1 }, more: { a: 1, b: 1 } },
      ["alone", "b"],
    ],
  ])("refuses an undeclared key: %s", (_, schema, args, path) => {
    const { check } = build(schema);
    expect(check(args)).toEqual([]);
    const holder = path.slice(0, -1).reduce((value, key) => value[key], args);
    Object.defineProperty(holder, path.at(-1), { value: 1, enumerable: true });
    expect(check(args)).toMatchObject([{ code: "unknown_key", path }]);
  });

  test.each([
    [{ type: "object" }],
    [object({})],
    [{ ...A, additionalProperties: true }],
    [{ allOf: [A, { additionalProperties: integer }] }],
    [{ anyOf: [A, { type: "object" }] }],
  ])("a nested map stays a map: %j", (map) => {
    expect(build(object({ map })).check({ map: { a: 1, other: 2 } })).toEqual([]);
  });

  test("a map stays a map when another part declares some of its keys", () => {
    const { check } = build({ allOf: [object({ map: { additionalProperties: integer } }), object({ map: A })] });
    expect(check({ map: { a: 1, other: 2 } })).toEqual([]);
  });

  test("a condition closes nothing, and keeps its meaning", () => {
    const condition = object({ map: object({ mode: { const: 1 } }) });
    const { check } = build(object({ map: { type: "object" }, a: integer }, when(condition, { required: ["a"] })));
    expect(check({ map: { mode: 2, other: 1 } })).toEqual([]);
    expect(check({ map: { mode: 1, other: 1 } })).toMatchObject([{ code: "missing", path: ["a"] }]);
  });

  test("the original schema must still pass", () => {
    const { check } = build({ oneOf: [A, B] });
    expect(check({ a: 1 })).toMatchObject([{ code: "no_match" }]);
  });

  test("a schema whose parts combine in too many ways is a start-up error", () => {
    const parts = (length) => ({ allOf: Array.from({ length }, (_, n) => object({ [n]: object({ a: integer }) })) });
    expect(build(parts(9)).check({})).toEqual([]);
    expect(() => build(parts(1500))).toThrow("too many ways");
  });

  test("the closed schema stays plain, and the original is untouched", () => {
    const original = normalize(
      object({ o: { anyOf: [{ $ref: "#/$defs/A" }, { type: "null" }] }, p: { $ref: "#/$defs/A" } }, { $defs: { A } }),
    );
    const before = structuredClone(original);
    const closed = { additionalProperties: false };
    expect(compileArguments(original).schema).toStrictEqual({
      ...before,
      ...closed,
      $defs: { A: { ...A, ...closed } },
    });
    expect(original).toStrictEqual(before);
  });
});

describe("completing", () => {
  const five = { ...integer, default: 5 };
  const json = { ...A, "x-json-text": true };

  test.each([
    ["null for an optional field", A, { a: null }, {}],
    ["null where null is a value", object({ a: { type: ["integer", "null"] } }), { a: null }, { a: null }],
    ["null in an item", object({ list: { items: A } }), { list: [{ a: null }] }, { list: [{}] }],
    [
      "null in a branch",
      { oneOf: [tagged(1, { a: integer }), tagged(2, { b: integer })] },
      { kind: 2, b: null },
      { kind: 2 },
    ],
    [
      "null before a choice",
      object({ a: integer, b: integer }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
      { a: 1, b: null },
      { a: 1 },
    ],
    ["null that one branch takes", { anyOf: [A, object({ a: { type: "null" } })] }, { a: null }, { a: null }],
    ["a default", object({ a: five }), {}, { a: 5 }],
    ["a default after null", object({ a: five }), { a: null }, { a: 5 }],
    ["a value over a default", object({ a: five }), { a: 0 }, { a: 0 }],
    ["a default behind $ref", object({ a: { $ref: "#/$defs/five" } }, { $defs: { five } }), {}, { a: 5 }],
    ["a default that breaks its schema", object({ a: { ...integer, default: null } }), {}, {}],
    ["a default in an absent object", object({ o: object({ a: five }) }), {}, {}],
    [
      "the chosen branch's default",
      { oneOf: [tagged(1, { a: five }), tagged(2, { b: five })] },
      { kind: 2 },
      { kind: 2, b: 5 },
    ],
    ["a recursive default", object({ next: { $ref: "#", default: {} } }, { anyOf: [{}] }), {}, { next: {} }],
    ["null as a default", object({ a: { default: null } }), {}, { a: null }],
    [
      "a default in a map's other values, and not in those of a pattern",
      object({ m: { ...A, patternProperties: { p: {} }, additionalProperties: object({ a: five }) } }),
      { m: { p: {}, x: {} } },
      { m: { p: {}, x: { a: 5 } } },
    ],
    [
      "a default in one of a map's patterns",
      object({ m: { patternProperties: { a: object({ a: five }), b: B }, additionalProperties: false } }),
      { m: { a: {}, b: {} } },
      { m: { a: { a: 5 }, b: {} } },
    ],
    ["the default of then", { ...A, ...when({ required: ["a"] }, object({ b: five })) }, { a: 1 }, { a: 1, b: 5 }],
    ["no default from a condition", { ...B, ...when(object({ b: five }), {}) }, {}, {}],
    ["JSON text", object({ o: json }), { o: '{"a":1}' }, { o: { a: 1 } }],
    ["JSON text with null", object({ o: json }), { o: '{"a":null}' }, { o: {} }],
    ["JSON text for a nullable field", object({ o: { anyOf: [json, { type: "null" }] } }), { o: "{}" }, { o: {} }],
    ["a value where JSON text may stand", object({ o: json }), { o: { a: 1 } }, { o: { a: 1 } }],
  ])("%s", (_, schema, args, expected) => {
    expect(build(schema).check(args)).toEqual([]);
    expect(args).toStrictEqual(expected);
  });

  test.each([
    ["null for a required field", { ...A, required: ["a"] }, { a: 1 }, { a: null }, "wrong_type"],
    ["null for an unknown key", A, {}, { x: null }, "unknown_key"],
    ["a required field with a default", object({ a: five }, { required: ["a"] }), { a: 1 }, {}, "missing"],
    ["broken JSON text", object({ o: json }), { o: "{}" }, { o: "{a:1}" }, "invalid_json"],
    ["JSON text with a repeated key", object({ o: json }), { o: "{}" }, { o: '{"a":1,"a":2}' }, "duplicate_key"],
    ["JSON text inside JSON text", object({ o: json }), { o: "{}" }, { o: '"{}"' }, "wrong_type"],
    [
      "keys of a map that differ in case",
      object({ m: {} }),
      { m: [{ a: 1, b: 1 }] },
      { m: [{ key: 1, KEY: 1 }] },
      "duplicate_key",
    ],
    ["keys that fold alike", object({ m: {} }), { m: { s: 1 } }, { m: { s: 1, ſ: 1 } }, "duplicate_key"],
    [
      "a declared key in another case",
      object({ m: { ...A, additionalProperties: true } }),
      { m: { b: "x" } },
      { m: { A: "x" } },
      "duplicate_key",
    ],
    ["a closed object's key in another case", A, { a: 1 }, { A: 1 }, "unknown_key"],
    [
      "keys of a pattern that differ in case",
      object({ m: { patternProperties: { ".": integer }, additionalProperties: false } }),
      { m: { a: 1 } },
      { m: { a: 1, A: 1 } },
      "duplicate_key",
    ],
    [
      "a third spelling of two declared keys",
      object({ ab: text, AB: text }),
      { ab: "", AB: "" },
      { Ab: "" },
      "unknown_key",
    ],
  ])("refuses %s", (_, schema, good, bad, code) => {
    const { check } = build(schema);
    expect(check(good)).toEqual([]);
    expect(check(bad)).toMatchObject([{ code }]);
  });

  test("broken JSON text hides no other fault", () => {
    const { check } = build(object({ o: json, a: integer, b: integer }, { required: ["b"] }));
    expect(check({ o: "{}", a: 1, b: 1 })).toEqual([]);
    expect(check({ o: "{", a: "{" }).map(({ path, code }) => `${path} ${code}`)).toEqual([
      "o invalid_json",
      "a wrong_type",
      "b missing",
    ]);
  });

  test("each call gets its own copy of a default", () => {
    const { check } = build(object({ list: { default: [] } }));
    const [first, second] = [{}, {}];
    check(first);
    first.list.push(1);
    check(second);
    expect(second).toEqual({ list: [] });
  });

  test("only the chosen keyword gives defaults", () => {
    const args = {};
    build(object({ a: five, b: { ...five, "x-default": 7 } }), { defaultKeyword: "x-default" }).check(args);
    expect(args).toEqual({ b: 7 });
  });

  test("an empty text is checked, and only an optional field may be left out instead", () => {
    const date = { ...text, format: "date" };
    const { check } = build(object({ from: date, to: date, note: text }, { required: ["from"] }));
    const advised = check({ from: "", to: "", note: "" }).map(({ path, message }) => [
      path[0],
      message.includes("leave it out"),
    ]);
    expect(advised).toEqual([
      ["from", false],
      ["to", true],
    ]);
  });
});
