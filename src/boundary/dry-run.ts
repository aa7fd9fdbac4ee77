import type { JsonObject } from "../schema/json.ts";
import { decide, rejected } from "./call.ts";
import type { Chat } from "./chat.ts";
import { read } from "./read.ts";
import { Refusal, type Rejection } from "./rejection.ts";

interface StageVerdict {
  readonly stage: string;
  readonly verdict: "passed" | "refused" | "not reached";
  /** For the operator. It may say more than the model would be told. */
  readonly reason?: string;
}

export type DryRun = { readonly stages: readonly StageVerdict[] } & (
  | { readonly ok: true; readonly args: JsonObject }
  | { readonly ok: false; readonly rejection: Rejection }
);

export async function dryRun(chat: Chat, name: string, input: unknown): Promise<DryRun> {
  const sent = read(input);
  const passed = new Set<string>(sent.args ? ["read"] : []);
  const verdict = await decide(
    chat,
    sent,
    chat.core.retries.begin(chat.key, name, undefined),
    {},
    { passed: (stage) => passed.add(stage) },
  );
  const stop = STAGES.findIndex((stage) => !passed.has(stage));
  const stages = STAGES.map((stage, index): StageVerdict => {
    if (!(verdict instanceof Refusal) || index < stop) return { stage, verdict: "passed" };
    return index === stop
      ? { stage, verdict: "refused", reason: chat.core.redactor.redact(verdict.reason) }
      : { stage, verdict: "not reached" };
  });
  if (!(verdict instanceof Refusal)) return { ok: true, args: verdict.args, stages };
  // No request was stored, so there is none to approve.
  const { approval_id: _, ...rejection } = rejected(chat, verdict).rejection;
  return { ok: false, rejection, stages };
}

const STAGES = ["scope", "read", "validate", "rule", "origin", "limits", "approval"];
