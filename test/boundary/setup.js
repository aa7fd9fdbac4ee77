import { onTestFinished } from "vitest";
import { z } from "zod";
import { createBoundary, defineTool } from "../../src/index.ts";

/** A read tool that gives its arguments back, unless `changes` says otherwise. */
export function tool(changes = {}) {
  const input = z.object({ n: z.int().min(0).max(1000) });
  return defineTool({ name: "t", description: "A tool.", effect: "read", input, run: (args) => args, ...changes });
}

/** A boundary for the current test, with one conversation and its log's records. */
export function open(tools, options = {}) {
  const records = [];
  const audit = (record) => void records.push(record);
  const boundary = createBoundary({ tools: [tools].flat(), state: "memory", audit, ...options });
  onTestFinished(() => boundary.close());
  return { boundary, records, chat: boundary.conversation({ id: "chat", principal: { id: "ann" } }) };
}

/** `ok`, or the rejection's code. */
export const verdict = (outcome) => (outcome.ok ? "ok" : outcome.rejection.error);

/** The details of a rejection, as `field:code`. */
export const faults = (outcome) => outcome.rejection?.details?.map(({ field, code }) => `${field}:${code}`);
