import { randomBytes } from "node:crypto";
import type { Log } from "../audit/entry.ts";
import type { JsonObject } from "../schema/json.ts";
import type { StopSignal } from "../wire/stop.ts";
import { execute } from "./execute.ts";
import { explain, Failure, refusalOf } from "./failure.ts";
import { read, type Sent } from "./read.ts";
import { bounded, echo, notRun, type Outcome, Refusal } from "./rejection.ts";
import type { Attempt, Retries } from "./retries.ts";
import type { Principal, Progress, Tool } from "./tool.ts";
import type { Scope, Toolbox } from "./toolbox.ts";
import { validate } from "./validate.ts";

export interface CallOptions {
  /** Names the model response that the call came from. Invalid calls of one step cost one retry. */
  readonly step?: string | number | undefined;
  readonly signal?: StopSignal | undefined;
  readonly onProgress?: ((update: Progress) => void) | undefined;
}

/** What every conversation of one boundary shares. */
export interface Core {
  readonly toolbox: Toolbox;
  readonly retries: Retries;
  readonly log: Log;
}

/** One conversation, as the stages see it. */
export interface Chat {
  readonly core: Core;
  readonly id: string;
  readonly key: string;
  readonly principal: Principal;
  readonly principalJson: string;
  readonly scope: Scope;
}

const PROCESS = randomBytes(6).toString("hex");
let calls = 0;

export async function call(chat: Chat, name: string, input: unknown, options: CallOptions): Promise<Outcome> {
  const { log, retries } = chat.core;
  const id = `${PROCESS}-${++calls}`;
  const attempt = retries.begin(chat.key, name, options.step);
  const sent = read(input);
  const verdict = await decide(chat, sent, attempt).catch((error) =>
    notRun("denied", echo(name), "it could not be checked.", explain(error)),
  );
  const refusal = verdict instanceof Refusal ? verdict : undefined;
  try {
    await log.write({
      type: "decision",
      call: id,
      conversation: chat.id,
      principalJson: chat.principalJson,
      tool: name,
      sent: sent.text,
      readable: sent.readable,
      verdict: refusal?.rejection.error ?? "allowed",
      reason: refusal?.reason,
      details: refusal?.rejection.details?.map(({ field, code }) => ({ field, code })),
    });
  } catch {
    return { ok: false, rejection: notRun("unavailable", echo(name), "the call could not be logged.").rejection };
  } finally {
    retries.finish(attempt);
  }
  if (verdict instanceof Refusal) return { ok: false, rejection: bounded(verdict.rejection) };
  const started = performance.now();
  const result = await execute(verdict.tool, verdict.args, {
    principal: chat.principal,
    secrets: {},
    signal: options.signal,
    onProgress: options.onProgress,
  });
  const failed = result instanceof Failure ? refusalOf(result, verdict.tool) : undefined;
  log.writeSoon({
    type: "outcome",
    call: id,
    outcome: failed?.rejection.error ?? "ok",
    ms: performance.now() - started,
    reason: failed?.reason,
  });
  return failed ? { ok: false, rejection: bounded(failed.rejection) } : { ok: true, value: result };
}

async function decide(chat: Chat, sent: Sent, attempt: Attempt): Promise<{ tool: Tool; args: JsonObject } | Refusal> {
  const tool = await chat.core.toolbox.find(attempt.tool, chat.scope);
  if (tool instanceof Refusal) return tool;
  const args = await validate(tool, sent, attempt, chat.core.retries);
  return args instanceof Refusal ? args : { tool, args };
}
