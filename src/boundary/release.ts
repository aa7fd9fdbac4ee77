import type { JsonObject } from "../schema/json.ts";
import { callKey } from "./authorize.ts";
import type { Chat } from "./chat.ts";
import { andThen, type Eventually, orElse } from "./eventually.ts";
import { Failure, refusalOf } from "./failure.ts";
import { originsIn } from "./origins.ts";
import type { Refusal } from "./rejection.ts";
import { dataOf, fencedResult, screenMessage, screenResult } from "./screen.ts";
import type { Progress, Tool } from "./tool.ts";

type Released = { readonly value: unknown } | Refusal;

const UNSAVED = "its output was withheld, because the conversation's state could not be saved.";

/** The screen stage: nothing that a tool gave leaves before it is screened and the conversation is marked. */
export function release(chat: Chat, tool: Tool, args: JsonObject, result: unknown): Eventually<Released> {
  const screened =
    result instanceof Failure ? result : orElse(() => screenResult(result, tool.output, chat.core.redactor), blocked);
  return andThen(screened, (value) => {
    if (value instanceof Failure && value.ran === "no") return refusalOf(value, tool, value.message);
    return orElse(
      () =>
        andThen(remember(chat, tool, args, value), () => andThen(markFor(chat, tool), () => shown(chat, tool, value))),
      (cause) => {
        const ran = value instanceof Failure ? value.ran : "yes";
        return refusalOf(new Failure("unavailable", ran, UNSAVED, { cause }), tool, UNSAVED);
      },
    );
  });
}

function blocked(cause: unknown): Failure {
  return cause instanceof Failure
    ? cause
    : new Failure("output_blocked", "yes", "its result cannot be written as JSON.", { cause });
}

/** Doubt and origins only ever decide whether to ask, so a store that misses them does not cost the result. */
function remember(chat: Chat, tool: Tool, args: JsonObject, value: unknown): Promise<void> | undefined {
  if (value instanceof Failure) {
    const doubted = value.ran === "maybe" && tool.effect === "write";
    return doubted ? chat.core.store.doubt(callKey(chat, tool, args)).catch(() => {}) : undefined;
  }
  const sources = chat.core.toolbox.sourcesIn(tool.name);
  return sources && chat.marks.store.remember(chat.place, originsIn(dataOf(value), sources, args)).catch(() => {});
}

function shown({ core: { redactor } }: Chat, tool: Tool, value: unknown): Released {
  if (!(value instanceof Failure)) return { value: tool.output.fence ? fencedResult(value) : value };
  return refusalOf(
    value,
    tool,
    value.code === "tool_failed" ? screenMessage(value.message, tool.output, redactor) : value.message,
  );
}

/** Progress is output like any other. An update whose mark cannot be stored is dropped. */
export function releasingProgress(
  chat: Chat,
  tool: Tool,
  listener: (update: Progress) => void,
): (update: Progress) => void {
  // What the listener throws is not the tool's failure.
  const deliver = async (update: Progress): Promise<void> => listener(update);
  return ({ progress, total, message }) => {
    const text = typeof message === "string" ? screenMessage(message, tool.output, chat.core.redactor) : undefined;
    const update = {
      progress: Number(progress),
      ...(typeof total === "number" && { total }),
      ...(text !== undefined && { message: text }),
    };
    (markFor(chat, tool)?.then(() => deliver(update)) ?? deliver(update)).catch(() => {});
  };
}

function markFor(chat: Chat, tool: Tool): Promise<void> | undefined {
  return tool.output.trusted ? undefined : chat.marks.mark(chat.place, chat.key, tool.name);
}
