import fc from "fast-check";
import { expect, test } from "vitest";
import { readMessage } from "../../../src/doors/mcp/message.ts";
import { usualCall } from "../../../src/doors/mcp/usual-call.ts";

const LAYOUTS = [
  (id, params) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`,
  (id, params) => `{"method":"tools/call","params":${params},"jsonrpc":"2.0","id":${id}}`,
];
const params = (values) => `{"name":"t","arguments":${values}}`;

test.each(LAYOUTS)("a call as the SDKs spell it keeps the very text of its arguments (%#)", (layout) => {
  expect(usualCall(layout('"a-1"', params('{"n": 1.0},"_meta":{"progressToken":2}')))).toEqual({
    kind: "request",
    id: '"a-1"',
    method: "tools/call",
    params: { name: "t", arguments: { n: 1 }, _meta: { progressToken: 2 } },
    sent: '{"n": 1.0}',
  });
});

test.each([
  ["a second name", '{},"name":"other","arguments":{}'],
  ["a second method", '{}},"method":"ping","params":{"a":{}'],
  ["a second _meta", '{},"_meta":{},"_meta":{}'],
  ["an argument named _meta", '{"a":1,"_meta":{}}'],
  ["a repeated argument", '{"a":1,"a":2}'],
  ["an inexact integer", '{"a":9007199254740993}'],
])("%s takes the general way", (_, values) => {
  for (const layout of LAYOUTS) {
    expect(usualCall(layout(1, params("{}")))).toBeDefined();
    expect(usualCall(layout(1, params(values)))).toBeUndefined();
  }
});

test("whatever it reads, the general way reads the same", () => {
  const piece = fc.oneof(
    fc.dictionary(fc.constantFrom("a", "_meta", "__proto__"), fc.jsonValue({ maxDepth: 1 })).map(JSON.stringify),
    fc.constantFrom("{}", ',"_meta":', ',"_meta":{}', ',"name":"u"', ',"id":2', "}", '"', " ", '{"a":"'),
  );
  const id = fc.constantFrom("0", "7", "07", "-0", "1e2", "999999999999999", "9007199254740993", '"x"', '"\\u0078"');
  let read = 0;
  const agree = (layout, id, pieces) => {
    const text = layout(id, params(pieces.join("")));
    const { sent, ...usual } = usualCall(text) ?? {};
    if (sent === undefined) return;
    read++;
    // A space in front makes any message unusual.
    expect(usual).toEqual(readMessage(` ${text}`));
    expect(JSON.parse(sent)).toEqual(usual.params.arguments);
  };
  fc.assert(fc.property(fc.constantFrom(...LAYOUTS), id, fc.array(piece, { minLength: 1, maxLength: 3 }), agree), {
    seed: 1,
    numRuns: 10_000,
  });
  expect(read).toBeGreaterThan(300);
});
