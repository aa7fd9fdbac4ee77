import type { JsonObject } from "../schema/json.ts";
import { callKey } from "./authorize.ts";
import type { Chat } from "./chat.ts";
import { Failure, refusalOf } from "./failure.ts";
import { originsIn } from "./origins.ts";
import type { Refusal } from "./rejection.ts";
import { dataOf, fencedResult, screenMessage, screenResult } from "./screen.ts";
import type { Progress, Tool } from "./tool.ts";

/** The screen stage: nothing that a tool gave leaves before it is screened and the conversation is marked. */
export async function release(
  chat: Chat,
  tool: Tool,
  args: JsonObject,
  result: unknown,
): Promise<{ value: unknown } | Refusal> {
  const { redactor, toolbox } = chat.core;
  let value = result;
  try {
    if (!(value instanceof Failure)) value = await screenResult(value, tool.output, redactor);
  } catch (cause) {
    value =
      cause instanceof Failure
        ? cause
        : new Failure("output_blocked", "yes", "its result cannot be written as JSON.", { cause });
  }
  const failure = value instanceof Failure ? value : undefined;
  if (failure?.ran === "no") return refusalOf(failure, tool, failure.message);

  // Doubt and origins only ever decide whether to ask, so a store that misses them does not cost the result.
  if (failure?.ran === "maybe" && tool.effect === "write")
    await chat.core.store.doubt(callKey(chat, tool, args)).catch(() => {});
  const sources = failure ? undefined : toolbox.sourcesIn(tool.name);
  if (sources) await chat.marks.store.remember(chat.place, originsIn(dataOf(value), sources, args)).catch(() => {});

  try {
    const marking = markFor(chat, tool);
    if (marking) await marking;
  } catch (cause) {
    const why = "its output was withheld, because the conversation's state could not be saved.";
    return refusalOf(new Failure("unavailable", failure?.ran ?? "yes", why, { cause }), tool, why);
  }
  if (!failure) return { value: tool.output.fence ? fencedResult(value) : value };
  return refusalOf(
    failure,
    tool,
    failure.code === "tool_failed" ? screenMessage(failure.message, tool.output, redactor) : failure.message,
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
