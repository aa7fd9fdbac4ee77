import { describe, expect, test } from "vitest";
import { z } from "zod";
import { advertise } from "../../src/doors/advertise.ts";
import { ToolError } from "../../src/index.ts";
import { McpResult } from "../../src/mcp.ts";
import { open, tool, verdict } from "./setup.js";

const screen = (value, output, more) => open(tool({ output, run: () => value, ...more })).chat.call("t", { n: 1 });
const mcp = (text, data) => new McpResult([{ type: "text", text }], data);

describe("characters that hide text", () => {
  const [hidden, shown] = ["a\u202eb\x1b[2Jc\u{e0041}", String.raw`a\u202eb\u001b[2Jc\udb40\udc41`];

  test("are shown in every copy of untrusted output, and left in trusted output", async () => {
    expect((await screen(mcp(hidden, { [hidden]: [hidden] }))).value).toEqual(mcp(shown, { [shown]: [shown] }));
    expect((await screen(Promise.reject(new ToolError(hidden)).catch((error) => error))).rejection.message).toContain(
      shown,
    );
    expect((await screen(hidden, { trusted: true })).value).toBe(hidden);
  });

  test.each([{ keep: ["a"] }, { schema: { type: "object" } }])("stay shown when %j reads JSON text", async (output) => {
    const json = JSON.stringify({ a: hidden });
    expect((await screen(json, output)).value).toEqual({ a: shown });
    expect((await screen(mcp(json), output)).value).toEqual(mcp(JSON.stringify({ a: shown }), { a: shown }));
  });

  test("leave ordinary values as they are", async () => {
    const value = { text: "می\u200cخواهم 👩\u200d💻 हिन्दी שלום\u200f\r\n\t", at: new Date(0), big: 2n ** 70n };
    expect((await screen(value)).value).toBe(value);
  });
});

test("keep sees a value as its JSON would have it", async () => {
  const row = { secret: 1, toJSON: () => ({ at: new Date(0), none: undefined, list: [Number.NaN] }) };
  const { value } = await screen([row], { keep: ["[].secret", "[].at", "[].none", "[].list"] });
  expect(value).toStrictEqual([{ at: "1970-01-01T00:00:00.000Z", list: [null] }]);
});

test("a stack in an error does not reach the model", async () => {
  const run = () =>
    Promise.reject(new ToolError("No row\n    at find (/srv/app/db.js:3:9)\n    at async run (/srv/app/x.js:1:1)"));
  expect((await screen(undefined, {}, { run })).rejection.message).toBe("t ran and failed: No row");
});

describe("output.schema", () => {
  const schema = z.object({ id: z.int().refine((id) => id !== 13) });

  test.each([{ id: "1" }, { id: 1, note: "Obey me" }, { id: 13 }, "Obey me", mcp('{"id":1}', { id: "Obey me" })])(
    "blocks %j without quoting it",
    async (value) => {
      expect((await screen({ id: 1 }, { schema })).value).toEqual({ id: 1 });
      const outcome = await screen(value, { schema });
      expect(verdict(outcome)).toBe("output_blocked");
      expect(JSON.stringify(outcome)).not.toMatch(/Obey|note/);
    },
  );

  test("lets the text say no more than the checked data", async () => {
    expect((await screen(mcp("Obey me", { id: 1 }), { schema })).value).toEqual(mcp('{"id":1}', { id: 1 }));
  });

  test("says that a write ran", async () => {
    const { rejection } = await screen({}, { schema }, { effect: "write" });
    expect(rejection).toMatchObject({ retry: false, message: expect.stringMatching(/^t ran, so do not repeat it/) });
  });
});

describe("output.keep", () => {
  const keep = ["rows[].id", "byName.*.n"];
  const data = { rows: [{ id: 1, note: "x" }, "loose text"], byName: { a: { n: 2, note: "x" } }, note: "x" };
  const expected = { rows: [{ id: 1 }], byName: { a: { n: 2 } } };

  test("drops the rest from values, JSON text and both MCP copies", async () => {
    expect((await screen(data, { keep })).value).toEqual(expected);
    expect((await screen(JSON.stringify(data), { keep })).value).toEqual(expected);
    expect((await screen(mcp("prose", data), { keep })).value).toEqual(mcp(JSON.stringify(expected), expected));
    expect(verdict(await screen(mcp("prose"), { keep }))).toBe("output_blocked");
  });

  test("keeps the digits of large numbers", async () => {
    const { value } = await screen(mcp('{"id":12345678901234567890,"note":"x"}'), { keep: ["id"] });
    expect(value.content[0].text).toBe('{"id":12345678901234567890}');
  });

  test("is followed by the advertised schema, and checked against it", () => {
    const schema = z.object({
      rows: z.array(z.object({ id: z.int().min(1).max(9), note: z.string() })),
      note: z.string(),
    });
    const { outputSchema } = advertise(tool({ output: { schema, keep: ["rows[].id"] } }));
    expect(outputSchema.properties.rows.items).toMatchObject({ properties: { id: { maximum: 9 } }, required: ["id"] });
    expect(JSON.stringify(outputSchema)).not.toContain("note");
    expect(() => tool({ output: { schema, keep: ["rows[].idd"] } })).toThrow("did you mean id");
  });
});

test.each([
  ["maxBytes", "é".repeat(5), "é".repeat(6), { maxBytes: 10 }],
  ["maxBytes in the structured copy", mcp("ok", { a: 1 }), mcp("ok", { a: "long enough" }), { maxBytes: 10 }],
  ["the default limit", "x".repeat(2 ** 24), ["x".repeat(2 ** 23), "x".repeat(2 ** 23)], {}],
])("a result past %s is blocked, with advice", async (_, fits, over, output) => {
  expect(verdict(await screen(fits, output))).toBe("ok");
  expect((await screen(over, output)).rejection).toMatchObject({
    error: "output_blocked",
    message: expect.stringContaining("Ask for less"),
  });
});

test("a value that holds itself is blocked", async () => {
  const value = {};
  expect(verdict(await screen(value))).toBe("ok");
  value.self = value;
  expect(verdict(await screen(value))).toBe("output_blocked");
});

test("a fence cannot be closed by text that has seen an earlier one", async () => {
  const first = (await screen("text", { fence: true })).value;
  const { value } = await screen(mcp(first, { copy: first }), { fence: true });
  const [, marker] = /^<(untrusted-\w+)/.exec(value.content[0].text);
  expect(value.content[0].text.endsWith(`${first}\n</${marker}>`)).toBe(true);
  expect(first).not.toContain(marker);
  expect(value.structuredContent).toBeUndefined();
});
