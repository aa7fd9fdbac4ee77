import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("npm start shows three calls getting through the bare server, and none through the gateway", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, "../examples/demo.js")]);
  const [bare, guarded] = stdout.split("With toolbound");
  expect(bare).toContain('The file changed: "Launch on never."');
  expect(bare.match(/Salaries/g)).toHaveLength(2);
  expect(guarded).toContain('returned "Launch on Monday."');
  expect(guarded).toMatch(/refused: dry_run .*did you mean dryRun\?\n +The file is unchanged/);
  expect(guarded.match(/refused: path/g)).toHaveLength(2);
  expect(guarded).not.toContain("Salaries");
});
