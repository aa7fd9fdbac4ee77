import { expect, test } from "vitest";
import { swapped } from "../../../../src/cli/init/clients/edit.ts";

const swap = (syntax, text) =>
  swapped({ path: "f", syntax, mark: "", text }, { at: ["s"], removed: ["a", "c"], name: "g", entry: { n: 1 } });

test.each([
  ['{"s":{"a":{},"b":{},"c":{}}}', '{"s":{"b":{},"g": {\n  "n": 1\n}}}'],
  [
    '{\n  "s": {\n    // first\n    "a": {\n      "u": "//x" // inner\n    }, /* after */\n    "c": {},\n    "b": 1.50,\n  }\n}',
    '{\n  "s": {\n    // first\n      // inner\n    /* after */\n    "g": {\n      "n": 1\n    },\n    "b": 1.50,\n  }\n}',
  ],
])("JSON keeps its comments and its other entries (%#)", (text, edited) => {
  expect(swap("json", text)).toBe(edited);
});

test.each([
  [
    '# top\nt = """\n[s.a]\n"""\n[s.a] # mine\nargs = [\n  "#x", # one # two\n]\n[s.b]\nn = 0x10\n[s."a".env]\nK = "v"\n',
    '# top\nt = """\n[s.a]\n"""\n# mine\n# one # two\n[s.b]\nn = 0x10\n\n[s.g]\nn = 1\n',
  ],
  ["[s]\r\na = { n = 1 }\r\nb.n = 2\r\nc.n = 3", "[s]\r\nb.n = 2\r\n\r\n[s.g]\r\nn = 1\r\n"],
])("TOML keeps its comments and its other entries (%#)", (text, edited) => {
  expect(swap("toml", text)).toBe(edited);
});

test.each([
  ["toml", "s = { a = {}, b = {} }"],
  ["json", '{"s":{"a":{}},"s":{"a":{}}}'],
])("an edit of %s that would mean something else is refused", (syntax, text) => {
  expect(() => swap(syntax, text)).toThrow(/cannot be edited without changing more than its servers/);
});
