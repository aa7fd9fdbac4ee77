import { Failure, ToolError } from "../../boundary/failure.ts";
import { McpResult } from "../../boundary/result.ts";
import type { RunContext } from "../../boundary/tool.ts";
import { writeJson } from "../../schema/exact.ts";
import { isObject, type Json, type JsonObject, LIMITS } from "../../schema/json.ts";
import { RpcError } from "../../wire/protocol.ts";
import { type Connection, TooLarge } from "./connection.ts";
import { Unanswered } from "./transport.ts";

/** One `tools/call`, with its progress and cancellation. */
export function callTool(
  connection: Connection,
  name: string,
  args: JsonObject,
  context: RunContext,
): Promise<McpResult> {
  const read = (result: Json | undefined): McpResult | Failure => readResult(result, connection.meta !== undefined);
  return exchange(connection, "tools/call", { name, arguments: args }, context, read, failureOf);
}

/** One request for a resource or a prompt. The server's refusal stays an `RpcError`, since its code matters. */
export function request(
  connection: Connection,
  method: string,
  params: JsonObject,
  context: RunContext,
): Promise<JsonObject> {
  const read = (result: Json | undefined): JsonObject => (isObject(result) ? result : {});
  return exchange(connection, method, params, context, read, (error) =>
    error instanceof RpcError ? error : failureOf(error),
  );
}

function exchange<T>(
  connection: Connection,
  method: string,
  params: JsonObject,
  context: RunContext,
  read: (result: Json | undefined) => T | Failure,
  explain: (error: Error) => Error,
): Promise<T> {
  return new Promise((resolve, reject) => {
    if (context.stop.aborted) throw new Failure("tool_failed", "no", "The call was cancelled.");
    const id = connection.send(
      method,
      params,
      {
        isCall: true,
        onResult(result) {
          connection.served = true;
          const value = read(result);
          if (value instanceof Failure) reject(value);
          else resolve(value);
        },
        onError: (error) => reject(explain(error)),
        onProgress: context.wantsProgress ? (update) => context.progress(update) : undefined,
      },
      context,
    );
    context.stop.addEventListener("abort", () => {
      if (connection.cancel(id)) reject(new Failure("tool_failed", "maybe", "The call was cancelled."));
    });
  });
}

/** Whether the server turned a call away unread, because it has to be opened anew. */
export function wasTurnedAway(error: unknown): boolean {
  const cause = error instanceof Failure && error.cause;
  return cause instanceof Unanswered && cause.lost && cause.ran === "no" && !cause.unreachable;
}

function readResult(result: Json | undefined, modern: boolean): McpResult | Failure {
  if (!isObject(result)) return malformed();
  const { resultType = "complete", structuredContent, isError } = result;
  const content = result.content ?? [];
  if (resultType === "input_required") {
    return new Failure("tool_failed", "maybe", "Its server asked for more input, which cannot be given from here.");
  }
  if (resultType !== "complete" || !Array.isArray(content) || !content.every(isPart)) return malformed();
  // The legacy era has only objects here, and some of its servers write null for none.
  if (!isError) return new McpResult(content, modern ? structuredContent : (structuredContent ?? undefined));
  const texts = content.flatMap(({ text }) => (typeof text === "string" ? [text] : []));
  return new ToolError(texts.join("\n") || describe(structuredContent));
}

function isPart(part: Json): part is JsonObject {
  return isObject(part) && typeof part.type === "string" && (part.type !== "text" || typeof part.text === "string");
}

function describe(details: Json | undefined): string {
  try {
    return details === undefined ? "Its server gave no reason." : writeJson(details);
  } catch {
    return "Its server gave a reason that is nested too deeply to read.";
  }
}

function malformed(): Failure {
  return new Failure("tool_failed", "maybe", "Its server's answer was not a tool result.");
}

function failureOf(cause: Error): Failure {
  if (cause instanceof RpcError) return new ToolError(cause.message, { cause });
  if (cause instanceof Unanswered) {
    const code = cause.status === 403 ? "denied" : "unavailable";
    return new Failure(code, cause.ran, `Its server ${cause.message}.`, { cause });
  }
  if (!(cause instanceof TooLarge)) {
    return new Failure("unavailable", "maybe", "Its server stopped before it answered.", { cause });
  }
  const advice = `The result is larger than ${LIMITS.resultBytes / 2 ** 20} MiB. Ask for less at a time.`;
  return new Failure("output_blocked", "yes", advice, { cause });
}
