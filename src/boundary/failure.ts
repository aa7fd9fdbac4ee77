import { inspect } from "node:util";
import { messageOf } from "../schema/setup-error.ts";
import { Refusal } from "./rejection.ts";
import type { Tool } from "./tool.ts";

/** Whether a call reached its tool. */
export type Ran = "no" | "maybe" | "yes";

/** How an action ends a call without a result. The message goes to the model, and `cause` only to the log. */
export class Failure extends Error {
  readonly code: "unavailable" | "timeout" | "tool_failed" | "output_blocked" | "denied";
  readonly ran: Ran;

  constructor(code: Failure["code"], ran: Ran, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.ran = ran;
  }
}

/**
 * Thrown by `run` to tell the model something. The text of any other exception goes only to the log.
 *
 * @example
 * if (!order) throw new ToolError("There is no such order. List the orders first.");
 */
export class ToolError extends Failure {
  override readonly name = "ToolError";

  constructor(message: string, options?: ErrorOptions) {
    super("tool_failed", "yes", message, options);
  }
}

/** Everything known about an error, for the log alone. */
export function explain(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return textOf(error);
  const message = textOf(messageOf(error));
  return error.cause === undefined || depth > 4 ? message : `${message} (${explain(error.cause, depth + 1)})`;
}

/** Any value as text, whatever its getters throw. */
export function textOf(value: unknown): string {
  try {
    return typeof value === "string" ? value : inspect(value, { customInspect: false, showProxy: true });
  } catch {
    return "[a value that cannot be shown]";
  }
}

/** Tells the model whether the tool ran, and whether calling it again is safe. */
export function refusalOf(failure: Failure, { name, effect }: Tool, screened: string): Refusal {
  const { code, ran } = failure;
  const wrote = effect === "write" && ran !== "no";
  const state =
    ran === "no" ? "did not run" : ran === "maybe" ? "may have run" : code === "tool_failed" ? "ran and failed" : "ran";
  // The warning comes first, since a long message is cut at its end.
  const warning =
    !wrote || (ran === "yes" && code === "tool_failed")
      ? ""
      : ran === "yes"
        ? ", so do not repeat it"
        : ", so check before you repeat it";
  const retry = !wrote && code !== "denied" && code !== "output_blocked";
  return new Refusal({ error: code, message: `${name} ${state}${warning}: ${screened}`, retry }, explain(failure), {
    ran,
  });
}
