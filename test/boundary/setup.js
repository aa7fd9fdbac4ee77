import { onTestFinished } from "vitest";
import { z } from "zod";
import { createBoundary, defineTool } from "../../src/index.ts";

/** A read tool that gives its arguments back, unless `changes` says otherwise. */
export function tool(changes = {}) {
  const input = z.object({ n: z.int().min(0).max(1000) });
  return defineTool({ name: "t", description: "A tool.", effect: "read", input, run: (args) => args, ...changes });
}

/** The same as a write, whose output marks no conversation. */
export const write = (changes) => tool({ effect: "write", output: { trusted: true }, ...changes });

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

/** Calls `t` with each value as `n`, one after another. */
export async function verdicts(chat, ...values) {
  const all = [];
  for (const n of values) all.push(verdict(await chat.call("t", { n })));
  return all;
}

/** The details of a rejection, as `field:code`. */
export const faults = (outcome) => outcome.rejection?.details?.map(({ field, code }) => `${field}:${code}`);
