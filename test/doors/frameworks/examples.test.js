import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test.each(["ai-sdk", "openai-agents", "langchain"])("the %s example is refused, asks, and then runs", async (name) => {
  const file = join(import.meta.dirname, `../../../examples/frameworks/${name}.js`);
  const { stdout } = await promisify(execFile)(process.execPath, [file], { env: {} });
  expect(stdout.match(/^(log: .*|Done\.)$/gm)).toEqual([
    "log: invalid_arguments (dry_run: unknown_key)",
    "log: approval_required",
    `log: approved through ${name}`,
    "log: allowed",
    "Done.",
  ]);
});
