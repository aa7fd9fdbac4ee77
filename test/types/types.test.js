import { expect, test } from "vitest";
import { compile } from "../tsc.js";

/** Each file imports the built package by its name. */
const FILES = [
  ["arguments are inferred from zod, ArkType, Valibot and plain JSON Schema", "arguments.ts"],
  ["a misspelt name in sum, origin or secrets does not compile", "names.ts"],
  ["calls, results, UI parts and the context have types, and a run must fit its output schema", "results.ts"],
  ["each adapter fits its framework with no cast", "frameworks.ts"],
  ["the types fit the official SDKs with no cast", "providers.ts"],
];
const names = FILES.map(([, file]) => file);

const errorsIn = (files) => compile(["--noEmit", "--declaration", ...files], import.meta.dirname);
let errors;

test.each(FILES)("%s", async (_what, file) => {
  errors ??= errorsIn(names);
  const isAnothers = (error) => names.some((name) => name !== file && error.startsWith(name));
  expect((await errors).filter((error) => !isAnothers(error))).toEqual([]);
});

// It is compiled alone, since it changes the package's types.
test("Principal can be augmented", async () => {
  expect(await errorsIn(["principal.ts"])).toEqual([]);
});
