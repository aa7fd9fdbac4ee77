import { describe, expect, test } from "vitest";
import { A, B, build, integer, object, tagged, text, when } from "./shorthand.js";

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
    [
      "null for another branch's key, in a nullable union",
      object({ o: { anyOf: [A, B, { type: "null" }] } }),
      { o: { a: 1, b: null } },
      { o: { a: 1 } },
    ],
    [
      "null for another branch's key, where a pattern takes it",
      { anyOf: [tagged(1), tagged(2, { b: integer })], dependentSchemas: { kind: { patternProperties: { b: {} } } } },
      { kind: 1, b: null },
      { kind: 1, b: null },
    ],
    [
      "the branch that fits once null is left out",
      { anyOf: [object({ a: text, x: integer }), object({ a: integer, x: integer, b: five })] },
      { a: 1, x: null },
      { a: 1, b: 5 },
    ],
    [
      "the branch whose required field may be null",
      {
        anyOf: [text, { type: "null" }].map((a, n) =>
          object({ a, x: integer, b: { default: n } }, { required: ["a"] }),
        ),
      },
      { a: null, x: null },
      { a: null, b: 1 },
    ],
    [
      "a default in a map's other values",
      object({ m: { ...B, additionalProperties: object({ a: five }) } }),
      { m: { x: {} } },
      { m: { x: { a: 5 } } },
    ],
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
    [
      "null for another branch's key that is required",
      { anyOf: [A, B], required: ["b"] },
      { b: 1 },
      { a: 1, b: null },
      "unknown_key",
    ],
    [
      "null for the key of a branch that has patterns",
      { anyOf: [tagged(1), { ...tagged(2, { b: integer }), patternProperties: { x: {} } }] },
      { kind: 1 },
      { kind: 1, b: null },
      "unknown_key",
    ],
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

  test("no more JSON text is read after fifty faults", () => {
    const { check } = build(object({ list: { items: json } }));
    const lastAfter = (faults) => {
      const list = [...Array(faults).fill("{"), "{}"];
      expect(check({ list })).toHaveLength(faults);
      return list.at(-1);
    };
    expect([lastAfter(49), lastAfter(50)]).toEqual([{}, "{}"]);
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
