import type { ValidCall } from "./chat.ts";
import { andThen, type Eventually, orElse } from "./eventually.ts";
import { Failure, refusalOf } from "./failure.ts";
import { originsIn } from "./origins.ts";
import type { Outcome, Refusal } from "./rejection.ts";
import { dataOf, fencedResult, screenMessage, screenResult } from "./screen.ts";
import type { Progress } from "./tool.ts";

type Released = (Outcome & { ok: true }) | Refusal;

const UNSAVED = "its output was withheld, because the conversation's state could not be saved.";

/** The screen stage: nothing that a tool gave leaves before it is screened and the conversation is marked. */
export function release(valid: ValidCall, result: unknown): Eventually<Released> {
  return andThen(result instanceof Failure ? result : orElse(screened, blocked, valid, result), accountFor, valid);
}

function screened({ call, tool }: ValidCall, result: unknown): unknown {
  return screenResult(result, tool.output, call.chat.core.redactor);
}

function blocked(cause: unknown, ..._: unknown[]): Failure {
  return cause instanceof Failure
    ? cause
    : new Failure("output_blocked", "yes", "its result cannot be written as JSON.", { cause });
}

function accountFor(value: unknown, valid: ValidCall): Eventually<Released> {
  if (value instanceof Failure && value.ran === "no") return refusalOf(value, valid.tool, value.message);
  return orElse(saved, unsaved, valid, value);
}

function saved(valid: ValidCall, value: unknown): Eventually<Released> {
  const remembering = remember(valid, value);
  return andThen(remembering ? andThen(remembering, markAfter, valid) : markFor(valid), shown, valid, value);
}

function unsaved(cause: unknown, { tool }: ValidCall, value: unknown): Released {
  const ran = value instanceof Failure ? value.ran : "yes";
  return refusalOf(new Failure("unavailable", ran, UNSAVED, { cause }), tool, UNSAVED);
}

/** Doubt and origins only ever decide whether to ask, so a store that misses them does not cost the result. */
function remember(valid: ValidCall, value: unknown): Promise<void> | undefined {
  const { call, tool, args, write } = valid;
  const { core, marks, place } = call.chat;
  if (value instanceof Failure)
    return write && value.ran === "maybe" ? core.store.doubt(write).catch(() => {}) : undefined;
  const sources = core.toolbox.sourcesIn(tool.name);
  return sources && marks.store.remember(place, originsIn(dataOf(value), sources, args)).catch(() => {});
}

function shown(_marked: unknown, { call, tool }: ValidCall, value: unknown): Released {
  if (!(value instanceof Failure)) return { ok: true, value: tool.output.fence ? fencedResult(value) : value };
  const { code, message } = value;
  const told = code === "tool_failed" ? screenMessage(message, tool.output, call.chat.core.redactor) : message;
  return refusalOf(value, tool, told);
}

/** Progress is output like any other. An update whose mark cannot be stored is dropped. */
export function releasingProgress(valid: ValidCall): ((update: Progress) => void) | undefined {
  const { onProgress } = valid.call.options;
  return onProgress && ((update) => releaseProgress(valid, update, onProgress));
}

function releaseProgress(valid: ValidCall, sent: Progress, listener: (update: Progress) => void): void {
  const { progress, total, message } = sent;
  const { redactor } = valid.call.chat.core;
  const update = {
    progress: Number(progress),
    ...(typeof total === "number" && { total }),
    ...(typeof message === "string" && { message: screenMessage(message, valid.tool.output, redactor) }),
  };
  // What the listener throws is not the tool's failure.
  const deliver = async (): Promise<void> => listener(update);
  (markFor(valid)?.then(deliver) ?? deliver()).catch(() => {});
}

function markFor({ call: { chat }, tool }: ValidCall): Promise<void> | undefined {
  return tool.output.trusted ? undefined : chat.marks.mark(chat.place, chat.key, tool.name);
}

const markAfter = (_remembered: unknown, valid: ValidCall): Promise<void> | undefined => markFor(valid);
