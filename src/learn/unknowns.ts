import type { DecisionRecord } from "../audit/record.ts";
import type { Rejection } from "../boundary/rejection.ts";
import { isMasked } from "./log.ts";

// What a verdict may rest on that the log does not hold. The stages' own words are the only trace of most of it.

/** Each completes "Not judged, because". */
export const UNKNOWNS = {
  masked: "the log holds a hash of a sensitive argument, or lacks a secret",
  cut: "the log holds only a part of the call",
  origin: "an origin rule decides, and the log holds neither results nor what the person typed",
  retries: "the retry budget decided, and the log holds neither turns nor steps",
  scope: "the tool was outside the conversation's scope, which the log does not hold",
  unavailable: "the tool, its server or the store was not available then",
  withheld: "the tool is withheld now, so its rules are not known",
  offer: "it asked for a resource or a prompt, not for a tool",
  question: "the person was asked for a reason that the log does not show",
  limit: "calls that could not be judged had counted against a limit",
} as const;

export type Unknown = keyof typeof UNKNOWNS;

const REPLAYED_PARTS = /^(?:tool|conversation|principal|arguments|unreadable)\b/;

/** Why the call cannot be made again as it was. `sent` is its arguments as text. */
export function missingPart({ large, principal }: DecisionRecord, sent: string): Unknown | undefined {
  if (large && Object.keys(large).some((name) => REPLAYED_PARTS.test(name))) return "cut";
  return isMasked(sent) || isMasked(JSON.stringify(principal ?? null)) ? "masked" : undefined;
}

/** Why the logged verdict says nothing of the policy. */
export function circumstance({ tool, verdict, details, reason }: DecisionRecord): Unknown | undefined {
  if (verdict === "unknown_tool") return reason?.startsWith("The tool is outside") ? "scope" : undefined;
  if (tool.includes("/")) return "offer";
  if (verdict === "retries_exhausted" && !details) return "retries";
  return verdict === "unavailable" || verdict === "tool_changed" ? "unavailable" : undefined;
}

/** What had marked the conversation, if the refusal says. */
export function markedBy({ verdict, reason }: DecisionRecord): string | undefined {
  if (verdict !== "approval_required" && verdict !== "denied") return undefined;
  return /This conversation has taken in untrusted text from (.+?)(?:, and |\.(?: |$))/.exec(reason ?? "")?.[1];
}

/** The request that the person declined, if that is why the call was denied. */
export function declinedRequest({ verdict, reason }: DecisionRecord): string | undefined {
  return verdict === "denied" ? /^The request (\w+) was declined\.$/.exec(reason ?? "")?.[1] : undefined;
}

/** Whether the call asked only because of what had become of an earlier one. */
export function askedAfterDoubt({ verdict, reason }: DecisionRecord): boolean {
  return verdict === "approval_required" && /^The (?:same call was made|person was asked)/.test(reason ?? "");
}

/** Whether a call asks for no other reason than a value whose origin was not shown. */
export function asksOnlyForOrigin({ error, message }: Rejection): boolean {
  return (
    error === "approval_required" && /call again\. This conversation has taken in .* did not come from /.test(message)
  );
}
