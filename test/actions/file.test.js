import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { local } from "./local.js";

const files = { "docs/a.md": "one\ntwo\nthree\n", "docs/inner/b.md": "" };
const input = {
  path: { kind: "path", under: "./docs", default: "a.md" },
  folder: { kind: "path", under: "./docs", optional: true },
  id: { kind: "fileId", under: "./docs", ext: ".md", default: "a" },
  note: { kind: "text", max: 100, default: "new" },
  lines: { type: "integer", minimum: 1, default: 2 },
};

test.each([
  [{ read: "{{id}}" }, {}, "one\ntwo\nthree\n"],
  [{ tail: "{{path}}", lines: "{{lines}}" }, {}, "two\nthree\n"],
  [{ tail: "./docs/a.md", lines: 1 }, {}, "three\n"],
  [{ list: "{{folder}}" }, {}, ["a.md", "inner"]],
  [{ list: "{{folder}}" }, { folder: "inner" }, ["b.md"]],
  [{ list: "{{id}}" }, {}, ["a"]],
  [{ list: "./docs" }, {}, ["a.md", "inner"]],
])("%j with %j", async (file, args, value) => {
  expect(await (await local({ input, file }, files)).call(args)).toEqual(value);
});

test.each([
  [undefined, "one\ntwo\nthree\n"],
  [true, "ann: new"],
])("with replace %s, a file that exists holds %j", async (replace, content) => {
  const file = { write: "{{path}}", content: "{{principal.id}}: {{note}}", replace };
  const { call, folder } = await local({ effect: "write", input, file }, files);
  expect(await call({ path: "fresh.md" })).toBe("Saved.");
  expect(await call()).toEqual(
    replace ? "Saved." : expect.objectContaining({ message: expect.stringMatching(/exists/) }),
  );
  expect(readFileSync(join(folder, "docs/a.md"), "utf8")).toBe(content);
});

test("a pipe is refused, and not waited for", async () => {
  const { call, folder } = await local({ input, file: { read: "{{path}}" } }, files);
  execFileSync("mkfifo", [join(folder, "docs/pipe")]);
  expect(await call()).toContain("one");
  expect(await call({ path: "pipe" })).toMatchObject({
    error: "tool_failed",
    message: expect.stringMatching(/regular|pipe/),
  });
});

test.each([
  [{}, /needs one of/],
  [{ read: "{{path}}", list: "./docs" }, /list does not go with read/],
  [{ tail: "{{path}}" }, /tail needs lines/],
  [{ tail: "{{path}}", lines: "{{note}}" }, /lines takes a whole number/],
  [{ write: "{{path}}", content: "" }, /effect: write/],
  [{ read: "{{note}}" }, /kind path or fileId/],
  [{ read: "docs/{{path}}" }, /one argument alone/],
  [{ read: "{{folder}}" }, /may be left out/],
  [{ read: "./toolbound.yaml" }, /The path/],
])("%j stops start-up", async (file, message) => {
  await expect(local({ input, file }, files)).rejects.toThrow(new RegExp(`toolbound.yaml:\\d+: .*${message.source}`));
});
