import { describe, expect, test } from "vitest";
import { compileArguments } from "../../src/schema/arguments.ts";
import { normalize } from "../../src/schema/normalize.ts";
import { A, B, build, integer, object, tagged, text, when } from "./shorthand.js";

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
    ["a union beside allOf", { allOf: [A], anyOf: [B, object({ c: integer })] }, { a: 1, b: 1 }, ["c"]],
    [
      "items declared in two parts",
      object({ list: { allOf: [{ items: A }, { items: B }] } }),
      { list: [{ a: 1, b: 1 }] },
      ["list", 0, "x"],
    ],
    [
      "an object declared by two dependencies",
      { dependentSchemas: { o: object({ o: A }), p: object({ o: B, p: integer }) } },
      { o: { a: 1, b: 1 }, p: 1 },
      ["o", "x"],
    ],
    [
      "a key that only else declares",
      { ...when({}, object({ o: A })), else: object({ o: B }) },
      { o: { a: 1 } },
      ["o", "b"],
    ],
    [
      "another branch's key, in a union that two parts share",
      {
        allOf: [object({ o: { $ref: "#/$defs/U" } }), object({ o: { $ref: "#/$defs/U" } })],
        $defs: { U: { anyOf: [A, B] } },
      },
      { o: { a: 1 } },
      ["o", "b"],
    ],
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
    [{ ...A, dependentSchemas: { a: { ...B, additionalProperties: integer } } }],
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

  test("a key that one part rules out stays out when another declares it", () => {
    const { check } = build(object({ a: integer, b: false }, { dependentSchemas: { a: B } }));
    expect(check({ a: 1 })).toEqual([]);
    expect(check({ a: 1, b: 1 })).toMatchObject([{ path: ["b"], message: "must be left out" }]);
  });

  const shut = (schema) => ({ ...schema, additionalProperties: false });
  const ref = { $ref: "#/$defs/D" };
  test.each([
    ["a scalar definition, however it is used", { a: ref, b: { not: ref } }, { D: text }, { D: text }],
    ["a definition that allOf merely wraps", { a: ref, b: { allOf: [ref] } }, { D: A }, { D: shut(A) }],
    ["an object that one of its parts closes", { a: { allOf: [shut(A), { required: ["a"] }] } }],
    ["what cannot be an object", { a: { ...A, type: "array" }, b: { items: text } }],
  ])("the model is shown no needless copy or keyword for %s", (_, properties, $defs, closedDefs) => {
    expect(build(object(properties, { $defs })).schema).toEqual(shut(object(properties, { $defs: closedDefs })));
  });

  test("the original schema must still pass", () => {
    const { check } = build({ oneOf: [A, B] });
    expect(check({ a: 1 })).toMatchObject([{ code: "no_match" }]);
  });

  test("a schema whose parts combine in too many ways is a start-up error", () => {
    const parts = (length) => ({
      allOf: Array.from({ length }, (_, n) => object({ [`k${n}`]: object({ a: integer }) })),
    });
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
