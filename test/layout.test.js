import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "../src");
const ROWS = [
  ["cli"],
  ["console", "lint", "lock", "testing", "learn"],
  ["policy"],
  ["doors", "actions"],
  ["boundary"],
  ["wire", "kinds", "store", "audit"],
  ["schema"],
];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

test("imports point down the layout, and never across a row", () => {
  const files = readdirSync(SOURCE, { recursive: true })
    .map((file) => file.replaceAll(sep, "/"))
    .filter((file) => /\/.*\.ts$/.test(file));
  const wrong = files.flatMap((file) => {
    const [from] = file.split("/");
    const imports = readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g);
    const targets = [...imports].map(([, path]) => posix.join(posix.dirname(file), path).split("/")[0]);
    return targets
      .filter((to) => to !== from && !(rowOf(from) >= 0 && rowOf(to) > rowOf(from)))
      .map((to) => `${file} -> ${to}`);
  });
  expect(files.length).toBeGreaterThan(50);
  expect(wrong).toEqual([]);
});
