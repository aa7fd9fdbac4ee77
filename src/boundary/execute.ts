import { FileError } from "../kinds/files.ts";
import { describeDuration } from "../schema/duration.ts";
import type { JsonObject } from "../schema/json.ts";
import { Stop, type StopSignal } from "../wire/stop.ts";
import { Failure, ToolError } from "./failure.ts";
import type { Principal, Progress, RunContext, Tool } from "./tool.ts";

/** Without a `timeout`, a call ends after this long with no progress, and after the longest time in any case. */
const QUIET_MS = 60_000;
const LONGEST_MS = 3_600_000;

export const CANCELLED = "the call was cancelled.";

export interface Execution {
  readonly principal: Principal;
  readonly secrets: Readonly<Record<string, string>>;
  readonly signal: StopSignal | undefined;
  readonly onProgress: ((update: Progress) => void) | undefined;
}

class Context implements RunContext {
  readonly principal: Principal;
  readonly secrets: Readonly<Record<string, string>>;
  readonly stop = new Stop();
  readonly wantsProgress: boolean;
  readonly progress: (update: Progress) => void;

  constructor(execution: Execution, progress: (update: Progress) => void) {
    this.principal = execution.principal;
    this.secrets = execution.secrets;
    this.wantsProgress = execution.onProgress !== undefined;
    this.progress = progress;
  }

  get signal(): AbortSignal {
    return this.stop.signal;
  }
}

/** Runs a tool under its time limit and the caller's signal. Gives its value or a `Failure`, and never throws. */
export function execute(tool: Tool, args: JsonObject, execution: Execution): unknown {
  const { signal, onProgress } = execution;
  if (signal?.aborted) return new Failure("timeout", "no", CANCELLED);
  let timer: NodeJS.Timeout | undefined;
  let ended = false;
  const started = performance.now();
  const context = new Context(execution, (update) => {
    if (ended) return;
    if (tool.timeoutMs === undefined && performance.now() - started < LONGEST_MS) timer?.refresh();
    onProgress?.(update);
  });

  let running: unknown;
  try {
    running = tool.run(args, context);
    if (isThenable(running)) running = Promise.resolve(running);
  } catch (error) {
    running = failureOf(error);
  }
  if (!(running instanceof Promise)) {
    ended = true;
    return running;
  }

  const promise = running;
  return new Promise((resolve) => {
    const end = (result: unknown): void => {
      ended = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      resolve(result);
    };
    const interrupt = (why: string): void => {
      end(new Failure("timeout", "maybe", why));
      context.stop.abort();
    };
    const cancel = (): void => interrupt(CANCELLED);
    const limit = tool.timeoutMs ?? QUIET_MS;
    timer = setTimeout(() => interrupt(`it gave no answer within ${describeDuration(limit)}.`), limit);
    promise.then(end, (error: unknown) => end(failureOf(error)));
    if (signal?.aborted) cancel();
    else signal?.addEventListener("abort", cancel);
  });
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && "then" in value && typeof value.then === "function";
}

function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof FileError) return new ToolError(error.message, { cause: error.cause });
  return new Failure("tool_failed", "maybe", "it failed with an internal error.", { cause: error });
}
