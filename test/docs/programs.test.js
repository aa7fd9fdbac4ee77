import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { compile } from "../tsc.js";
import { examplesIn, project } from "./manual.js";

const EXAMPLES = new Map(examplesIn("ts", "js").map(([place, text]) => [place.replace(/\W/g, "-"), text]));

/** A name, or a module other than ours, that the example leaves to its reader. */
const LEFT_OUT = /Cannot find name|No value exists in scope|Cannot find module '(?!toolbound)/;

/** What a fragment takes from the examples before it. */
const KNOWN = `
declare const z: typeof import("zod").z;
declare const { createBoundary, defineTool, files, kind }: typeof import("toolbound");
declare const http: typeof import("toolbound/actions").http;
declare const boundary: import("toolbound").Boundary;
declare const tools: ReturnType<typeof defineTool<object, never>>[];
declare const chat: import("toolbound").Conversation;
`;

async function compiled(more = {}) {
  const files = { ...Object.fromEntries([...EXAMPLES].map(([name, text]) => [`${name}.ts`, text])), ...more };
  const cwd = project({ ...files, "docs/guide.md": "" });
  return { cwd, errors: await compile(["--noImplicitAny", "false", "--outDir", "built", ...Object.keys(files)], cwd) };
}

test("every example fits the package's types, and a wrong one would not", async () => {
  const { errors } = await compiled({ "known.d.ts": KNOWN, "wrong.ts": "kind.text({ most: 1 });" });
  expect(errors.filter((error) => !LEFT_OUT.test(error))).toEqual([expect.stringMatching(/^wrong\.ts.*'most'/)]);
});

test("every complete program runs, and prints what it says", async () => {
  const { cwd, errors } = await compiled();
  const complete = [...EXAMPLES].filter(([name]) => !errors.some((error) => error.startsWith(`${name}.ts`)));
  expect(complete.map(([name]) => name).join()).toMatch(/reference-library.*reference-mcp/);
  for (const [name, text] of complete) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [`built/${name}.js`], {
      cwd,
      encoding: "utf8",
      input: "",
    });
    expect(status, `${name}\n${stderr}`).toBe(0);
    for (const [, shown] of text.matchAll(/^console\.log.*; \/\/ (.*)$/gm)) expect(stdout, name).toContain(shown);
  }
});
