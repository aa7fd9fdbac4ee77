import { createHmac } from "node:crypto";
import type { DecisionEntry, OutcomeEntry } from "../audit/entry.ts";
import { type FieldPath, replaceAt, VALUES, valuesAt } from "../schema/field-path.ts";
import { canonical } from "../schema/fingerprint.ts";
import type { Json } from "../schema/json.ts";
import type { Chat } from "./chat.ts";
import { cleaned } from "./clean.ts";
import { leavesOf } from "./origins.ts";
import type { Sent } from "./read.ts";
import { REDACTED } from "./redactor.ts";
import type { Refusal } from "./rejection.ts";

/** One call, as the log knows it. */
export interface Logged {
  readonly id: string;
  readonly chat: Chat;
  readonly tool: string;
  readonly sent: Sent;
}

export function decisionEntry(call: Logged, refusal: Refusal | undefined, approval: string | undefined): DecisionEntry {
  const { id, chat, tool, sent } = call;
  const { redactor } = chat.core;
  const { error = "allowed", details, approval_id = approval } = refusal?.rejection ?? {};
  return {
    type: "decision",
    call: id,
    conversation: chat.place.conversation,
    principalJson: withoutSecrets(chat.principalJson, chat),
    tool,
    sent: loggable(call, refusal),
    readable: sent.readable,
    verdict: error,
    reason: refusal && reasonOf(call, refusal),
    details: details?.map(({ field, code }) => ({ field: redactor.redact(field), code })),
    approval: approval_id,
  };
}

export function outcomeEntry(call: Logged, refusal: Refusal | undefined, ms: number): OutcomeEntry {
  return {
    type: "outcome",
    call: call.id,
    outcome: refusal?.rejection.error ?? "ok",
    ms,
    reason: refusal && reasonOf(call, refusal),
  };
}

/** The arguments as sent, but for secrets and sensitive values. */
function loggable({ chat, tool, sent }: Logged, refusal: Refusal | undefined): string {
  const sensitive = chat.core.toolbox.sensitiveIn(tool);
  if (sensitive.length === 0)
    return sent.readable ? withoutSecrets(sent.text, chat) : chat.core.redactor.redact(sent.text);
  const hashed = (value: Json): string =>
    `hmac-sha256:${createHmac("sha256", chat.core.hashKey()).update(canonical(value)).digest("hex")}`;
  if (!sent.args) return sent.readable ? JSON.stringify(hashed(sent.text)) : hashed(sent.text);
  // In a call that does not fit the schema, a sensitive value may stand anywhere, as under a misspelt key.
  const misshapen =
    refusal?.rejection.details?.some(({ code }) => code === "unknown_key" || code === "wrong_type") ?? false;
  const fields: readonly FieldPath[] = misshapen ? [[VALUES]] : sensitive;
  const value = fields.reduce((args: Json, field) => replaceAt(args, field, hashed), JSON.parse(sent.text));
  return withoutSecrets(JSON.stringify(value), chat);
}

/** Redacts value by value, so that the text stays JSON. */
function withoutSecrets(json: string, { core: { redactor } }: Chat): string {
  if (!redactor.active || (redactor.redact(json) === json && !json.includes("\\u"))) return json;
  return JSON.stringify(cleaned(JSON.parse(json), (text) => redactor.redact(text), true));
}

/** An error may quote the arguments. */
function reasonOf({ chat, tool, sent }: Logged, { reason }: Refusal): string {
  const values = chat.core.toolbox.sensitiveIn(tool).flatMap((field) => valuesAt(sent.args, field).flatMap(leavesOf));
  return values
    .filter(Boolean)
    .reduce((text, value) => text.replaceAll(value, REDACTED), chat.core.redactor.redact(reason));
}
