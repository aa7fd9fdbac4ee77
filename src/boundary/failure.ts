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
