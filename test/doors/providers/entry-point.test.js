import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratch } from "../../scratch.js";

const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

function node(args, cwd) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

test("the entry point loads where no SDK is installed", () => {
  const cwd = scratch();
  for (const path of ["dist", "package.json", "node_modules/quick-lru", "node_modules/fastest-levenshtein"])
    cpSync(inProject(path), join(cwd, path), { recursive: true });
  const script = 'console.log(Object.keys(await import("toolbound/providers")).join())';
  expect(node(["--input-type=module", "-e", script], cwd)).toEqual({
    status: 0,
    output: "anthropic,gemini,openaiChat,openaiResponses\n",
  });
});
