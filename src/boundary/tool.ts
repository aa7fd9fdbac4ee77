import type { Issue } from "../schema/issue.ts";
import type { JsonObject } from "../schema/json.ts";
import type { StopSignal } from "../wire/stop.ts";

/** Who is calling. Add your own fields with `declare module "toolbound" { interface Principal { … } }`. */
export interface Principal {
  readonly id: string;
  readonly [field: string]: unknown;
}

export interface Progress {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

/** What a tool gets beside its arguments. */
export interface RunContext<Secret extends string = string> {
  readonly principal: Principal;
  readonly secrets: Readonly<Record<Secret, string>>;
  /** Aborted at the time limit, or when the caller cancels. */
  readonly signal: AbortSignal;
  /** The same event as `signal`, for code that need not pay for a real `AbortSignal`. */
  readonly stop: StopSignal;
  /** Whether the caller listens to `progress`. */
  readonly wantsProgress: boolean;
  readonly progress: (update: Progress) => void;
}

/** The one form of a tool, whatever its source. */
export interface Tool {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  readonly effect: "read" | "write";
  /** The schema that is enforced: normalised and closed, with our `x-` annotations still on it. */
  readonly schema: JsonObject;
  readonly outputSchema?: JsonObject;
  /** MCP's hints. `readOnlyHint` is not taken from here: it follows `effect`. */
  readonly annotations?: JsonObject;
  readonly timeoutMs?: number;
  /** Completes the call's own copy of the arguments with defaults, and says what is wrong with it. */
  check(args: JsonObject): readonly Issue[] | Promise<readonly Issue[]>;
  run(args: JsonObject, context: RunContext): unknown;
}
