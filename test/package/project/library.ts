import { createBoundary, defineTool, files, kind } from "toolbound";
import { exec, openDatabase } from "toolbound/actions";
import { serveHttp } from "toolbound/mcp";
import { loadPolicy } from "toolbound/policy";
import { anthropic } from "toolbound/providers";
import { lint } from "toolbound/testing";
import { z } from "zod";

const docId = kind.fileId({ under: "./docs", ext: ".md" });
const input = z.object({ doc_id: docId });
const read = defineTool({
  name: "read",
  description: "Read one document.",
  effect: "read",
  input,
  // @ts-expect-error The argument is a string, and not `any`.
  needsApproval: ({ doc_id }) => doc_id.toFixed(),
  run: ({ doc_id }) => files(docId).read(doc_id),
});

const options = await loadPolicy("toolbound.yaml");
const boundary = createBoundary({ ...options, tools: [...options.tools, read] });

export const run = exec(input, { command: ["wc", "{{doc_id}}"] });
export const rows = await openDatabase({ file: "shop.db" }).read()`select 1`;
export const names: string[] = anthropic(boundary.conversation()).tools.map(({ name }) => name);
export const rules: string[] = lint(options).map(({ rule }) => rule);
await (await serveHttp(boundary, { port: 0 })).close();
