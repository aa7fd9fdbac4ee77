import { expect, test } from "vitest";
import { checkOf, integer, shape, shapes, text } from "./shorthand.js";

const circle = { kind: "circle", radius: 1 };
const either = [{ required: ["id"] }, { required: ["name"] }];

test.each([
  [integer, 5, 1.5, "wrong_type", "must be an integer"],
  [integer, 5, "5", "wrong_type", "must be an integer, not a string; send it without the quotes"],
  [integer, 5, "true", "wrong_type", "must be an integer"],
  [{ anyOf: [integer, { not: {} }] }, 5, "true", "wrong_type", "must be an integer"],
  [{ type: "boolean" }, true, "true", "wrong_type", "must be a boolean, not a string; send it without the quotes"],
  [
    { type: "array" },
    [],
    `[${"1,".repeat(99)}1]`,
    "wrong_type",
    "must be an array, not a string; send it without the quotes",
  ],
  [
    { anyOf: [{ type: "object" }, { type: "null" }] },
    {},
    "{}",
    "wrong_type",
    "must be an object or null, not a string; send it without the quotes",
  ],
  [{ enum: [1, 2] }, 1, "1", "not_allowed", "must be one of the allowed values; send it without the quotes"],
  [{ enum: ["paid"] }, "paid", "Paid", "not_allowed", "must be one of the allowed values; did you mean paid?"],
  [{ minimum: 1 }, 1, 0, "too_small", "must be at least 1"],
  [{ exclusiveMinimum: 1 }, 2, 1, "too_small", "must be more than 1"],
  [{ multipleOf: 2 }, 4, 4.5, "not_multiple", "must be a multiple of 2"],
  [{ multipleOf: 10 }, 1e23, 1, "not_multiple", "must be a multiple of 10"],
  [{ format: "ipv4" }, "192.0.2.1", "192.0.2", "bad_format", "must be a valid ipv4, such as 192.0.2.1"],
  [{ anyOf: [{ const: [1] }, { const: [2] }] }, [1], [3], "not_allowed", "must be one of the allowed values"],
  [{ multipleOf: 0.3 }, 3, 1, "not_multiple", "must be a multiple of 0.3"],
  [{ maxLength: 1 }, "\uffff", "\uffffa", "too_long", "must have at most 1 character"],
  [{ minItems: 1 }, [1], [], "too_short", "must have at least 1 item"],
  [{ minProperties: 1 }, { a: 1 }, {}, "too_short", "must have at least 1 key"],
  [{ maxProperties: 1 }, { a: 1 }, { a: 1, b: 1 }, "too_long", "must have at most 1 key"],
  [
    { contains: integer, maxContains: 1 },
    [1],
    [1, 2],
    "no_match",
    'must have at most 1 item matching {"type":"integer"}',
  ],
  [
    { contains: true, minContains: 2, maxContains: 3 },
    [1, 2],
    [1],
    "no_match",
    "must have at least 2 items matching true",
  ],
  [{ format: "date", pattern: "^2" }, "2024-02-29", "1999-01-01", "bad_pattern", "must match the pattern ^2"],
  [{ enum: [null] }, null, "null", "not_allowed", "must be one of the allowed values; send it without the quotes"],
  [{ enum: [[1]] }, [1], "1", "not_allowed", "must be one of the allowed values"],
  [{ not: { const: 1 } }, 2, 1, "not_allowed", "must not have this value"],
  [{ not: { enum: [1] } }, 2, 1, "not_allowed", "must not have this value"],
  [{ not: { const: 1, minimum: 0 } }, 2, 1, "not_allowed", 'must not match {"const":1,"minimum":0}'],
  [{ not: text }, 1, "a", "not_allowed", 'must not match {"type":"string"}'],
  [{ anyOf: [integer, { not: true }] }, 5, "true", "wrong_type", "must be an integer"],
  [{ anyOf: [integer, { ...text, not: { const: "a" } }] }, 5, true, "wrong_type", "must be a string or an integer"],
  [{ oneOf: either }, { id: 1 }, 1, "no_match", "must fit exactly one of its forms, but fits several"],
  [{ oneOf: [{}, either[0]] }, {}, { id: 1 }, "no_match", "must fit exactly one of its forms, but fits several"],
  [
    { oneOf: [...either, either[0]] },
    { name: 1 },
    { id: 1 },
    "no_match",
    "must fit exactly one of its forms, but fits several",
  ],
  [
    { anyOf: [{ const: "a", minLength: 2 }, { const: "b" }] },
    "b",
    "a",
    "no_match",
    "must have at least 2 characters, or must be one of the allowed values",
  ],
  [
    { anyOf: [{ const: [1], minItems: 2 }, { const: [2] }] },
    [2],
    [1],
    "no_match",
    expect.stringContaining("at least 2 items"),
  ],
  [{ contains: integer, maxContains: 0 }, "a", [1], "no_match", expect.stringContaining("at most 0 items")],
  [{ exclusiveMaximum: 1 }, 0, 1, "too_big", "must be less than 1"],
  [{ multipleOf: 0.01 }, 19.99, 19.991, "not_multiple", "must be a multiple of 0.01"],
  [{ maxLength: 1 }, "😀", "ab", "too_long", "must have at most 1 character"],
  [{ minLength: 1 }, "a", "", "too_short", "must not be empty"],
  [{ pattern: "^a" }, "a", "b", "bad_pattern", "must match the pattern ^a"],
  [
    { format: "date", pattern: "^2" },
    "2024-02-29",
    "soon",
    "bad_format",
    expect.stringMatching(/date, such as \d{4}-/),
  ],
  [{ prefixItems: [text], items: false }, ["a"], ["a", 1, 2], "too_long", "must have at most 1 item"],
  [{ contains: integer }, [1], ["a"], "no_match", 'must have at least 1 item matching {"type":"integer"}'],
  [{ not: { required: ["a", "b"] } }, { a: 1 }, { a: 1, b: 1 }, "not_allowed", "must not have a together with b"],
  [{ oneOf: either }, { id: 1 }, { id: 1, name: 1 }, "no_match", "must have only one of: id; name"],
  [{ anyOf: [{ maximum: 1 }, { minimum: 9 }] }, 1, 5, "no_match", "must be at most 1, or must be at least 9"],
  [{ anyOf: [{ type: "null" }, { ...integer, minimum: 1 }] }, 1, 0, "too_small", "must be at least 1"],
])("%j explains a bad value", (schema, good, bad, code, message) => {
  const check = checkOf(schema);
  expect(check(good)).toEqual([]);
  expect(check(bad)).toMatchObject([{ path: [], code, message, received: bad }]);
});

test.each([
  ["a tagged branch", shapes, circle, { kind: "square", side: "wide" }, { path: ["side"], code: "wrong_type" }],
  ["the tag, over the keys", shapes, circle, { kind: "square", radius: 1 }, { path: ["side"], code: "missing" }],
  [
    "an unknown tag",
    shapes,
    circle,
    { kind: "oval" },
    { path: ["kind"], code: "not_allowed", allowed: ["circle", "square"] },
  ],
  ["an absent tag", shapes, circle, { side: 1 }, { path: ["kind"], code: "missing", allowed: ["circle", "square"] }],
  ["a nullable union", { anyOf: [{ type: "null" }, shapes] }, circle, { kind: "circle" }, { path: ["radius"] }],
  ["constants", { anyOf: [{ const: "a" }, { enum: ["b", "c"] }] }, "c", "z", { allowed: ["a", "b", "c"] }],
  ["alternatives", { anyOf: either }, { id: 1 }, {}, { path: ["id"], message: "is required, unless name is given" }],
  ["items", { anyOf: [{ items: text }, { items: integer }] }, [1], [1, 2, "3"], { path: [2] }],
  [
    "a repeat",
    { uniqueItems: true },
    [1, "1"],
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
    { path: [1], code: "not_unique" },
  ],
  [
    "a dependency",
    { dependentRequired: { a: ["b"] } },
    {},
    { a: 1 },
    { path: ["b"], message: "is required when a is given" },
  ],
  ["a key's name", { propertyNames: { maxLength: 1 } }, { a: 1 }, { ab: 1 }, { path: ["ab"], code: "unknown_key" }],
  [
    "an inherited name",
    { required: ["constructor"] },
    { constructor: 1 },
    {},
    { path: ["constructor"], code: "missing" },
  ],
  ["a constant or a form", { anyOf: [{ const: "a" }, { minLength: 3 }] }, "a", "b", { allowed: ["a"] }],
  [
    "a number, where only objects have tags",
    { anyOf: [1, 2].map((kind) => ({ properties: { kind: { const: kind } }, required: ["kind"], minimum: 5 })) },
    5,
    1,
    { path: [], code: "too_small" },
  ],
  [
    "an absent tag, which is not null",
    {
      anyOf: [
        { properties: { kind: { const: null } }, required: ["id"] },
        { properties: { kind: { const: 1 }, a: text } },
      ],
    },
    { a: "" },
    { a: 1 },
    { path: ["a"], code: "wrong_type" },
  ],
  [
    "alternatives under different keys",
    { anyOf: [{ properties: { a: either[0] } }, { properties: { b: either[0] } }] },
    { a: {} },
    { a: {}, b: {} },
    { path: ["a", "id"], message: "is required" },
  ],
  ["a fault found twice", { allOf: [text, text] }, "a", 1, { code: "wrong_type" }],
  ["a field that is ruled out", { properties: { a: { not: {} } } }, {}, { a: 1 }, { message: "must be left out" }],
  ["a tuple alone", { prefixItems: [text] }, ["a", 1], [1], { path: [0], code: "wrong_type" }],
  [
    "a key that is declared and has a pattern",
    { properties: { a: text }, patternProperties: { a: {} } },
    { a: "" },
    { a: 1 },
    { path: ["a"], code: "wrong_type" },
  ],
  [
    "a branch with no tag",
    { anyOf: [shape("circle", "radius"), either[0]] },
    circle,
    { kind: "oval", radius: 1 },
    { path: ["kind"], allowed: ["circle"] },
  ],
  [
    "constants of several types",
    {
      anyOf: [
        { ...text, const: "a" },
        { ...integer, const: 1 },
      ],
    },
    1,
    "z",
    { allowed: ["a", 1] },
  ],
  [
    "keys by pattern alone",
    { patternProperties: { "^a": text } },
    { b: 1 },
    { a: 1 },
    { path: ["a"], code: "wrong_type" },
  ],
  [
    "a key that no pattern takes",
    { patternProperties: { "^a": text }, additionalProperties: false },
    { a: "" },
    { b: "" },
    { path: ["b"], code: "unknown_key" },
  ],
  [
    "a dependent schema",
    { dependentSchemas: { a: either[0] } },
    { a: 1, id: 1 },
    { a: 1 },
    { path: ["id"], code: "missing" },
  ],
  [
    "an absent key's values behind $ref",
    { properties: { a: { $ref: "#/$defs/a" } }, required: ["a"], $defs: { a: { enum: [1] } } },
    { a: 1 },
    {},
    { allowed: [1] },
  ],
  [
    "an absent key's values behind allOf",
    { properties: { a: { allOf: [{ enum: [1] }] } }, required: ["a"] },
    { a: 1 },
    {},
    { allowed: [1] },
  ],
  [
    "constants of another type",
    {
      anyOf: [
        { ...text, const: "a" },
        { ...text, const: "b" },
      ],
    },
    "a",
    1,
    { code: "wrong_type", allowed: ["a", "b"] },
  ],
  [
    "alternatives further down",
    { anyOf: either.map((a) => ({ properties: { a } })) },
    { a: { id: 1 } },
    { a: {} },
    { path: ["a", "id"], message: "is required" },
  ],
  [
    "alternatives of two kinds",
    { anyOf: [{ properties: { a: text } }, { properties: { a: { minimum: 2 } } }] },
    { a: 2 },
    { a: 1 },
    { code: "wrong_type", message: "must be a string" },
  ],
])("reports one issue for %s", (_, schema, good, bad, expected) => {
  const check = checkOf(schema);
  expect(check(good)).toEqual([]);
  expect(check(bad)).toMatchObject([expected]);
});

test.each([
  ["two faults of one value", { minLength: 2, pattern: "a" }, "aa", "b", [[], []]],
  ["one fault at two depths", { allOf: [{ type: "null" }, { items: { type: "null" } }] }, null, [1], [[], [0]]],
  ["the same, deepest first", { allOf: [{ items: { type: "null" } }, { type: "null" }] }, null, [1], [[0], []]],
])("reports %s apart", (_, schema, good, bad, paths) => {
  const check = checkOf(schema);
  expect(check(good)).toEqual([]);
  expect(check(bad).map(({ path }) => path)).toEqual(paths);
});

test("alternatives are all told while that takes 400 characters at most", () => {
  const told = (length) => checkOf({ anyOf: [{ pattern: "a" }, { pattern: "b".repeat(length) }] })("c")[0].message;
  expect([told(348).length, told(349)]).toEqual([400, "must match the pattern a"]);
});
