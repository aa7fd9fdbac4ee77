import { hash } from "node:crypto";
import { canonical, fingerprint } from "../schema/fingerprint.ts";
import { isObject, type JsonObject } from "../schema/json.ts";
import type { Admission } from "../store/store.ts";
import { newQuestion } from "./approvals.ts";
import { awaitAnswer } from "./ask.ts";
import type { CallOptions, Chat, Trial } from "./chat.ts";
import { cleaned } from "./clean.ts";
import { andThen, type Eventually } from "./eventually.ts";
import { explain } from "./failure.ts";
import { chargeOf, limitAdvice } from "./limits.ts";
import { inTime } from "./patience.ts";
import { judgeProvenance } from "./provenance.ts";
import { type Grounds, notRun, notYet, Refusal } from "./rejection.ts";
import type { Rule, Tool } from "./tool.ts";

/** A call that may run, and the approval that it used up. */
export interface Authorized {
  readonly approval?: string | undefined;
}

const NOT_ALLOWED = "its rule does not allow this call. Do not try to get round it.";
const NO_PRINCIPAL = "it has limits, which need a principal, and this conversation has none.";
const FREELY: Authorized = {};

/** The third stage: the rule, the origin of the values, then approval and limits in one transaction. */
export function authorize(
  chat: Chat,
  tool: Tool,
  args: JsonObject,
  options: CallOptions,
  trial?: Trial,
): Eventually<Authorized | Refusal> {
  const { name, limits } = tool;
  return andThen(tool.authorize ? consult(tool.authorize, args, chat) : true, (allowed) => {
    if (allowed !== true) return notRun("denied", name, reasonIn(allowed) ?? NOT_ALLOWED);
    if (limits.length > 0 && chat.principal.id === "") return notRun("denied", name, NO_PRINCIPAL);
    return andThen(tool.needsApproval ? consult(tool.needsApproval, args, chat) : false, (wanted) => {
      trial?.passed("rule");
      const plainRead = tool.effect === "read" && tool.afterUntrusted === "allow" && limits.length === 0;
      return plainRead && wanted === false && !options.asked
        ? FREELY
        : settle(chat, tool, args, wanted, options, trial);
    });
  });
}

/** The part that needs the store. `wanted` is what `needsApproval` said. */
async function settle(
  chat: Chat,
  tool: Tool,
  args: JsonObject,
  wanted: unknown,
  options: CallOptions,
  trial: Trial | undefined,
): Promise<Authorized | Refusal> {
  const reasons = wanted === false ? [] : [reasonIn(wanted) ?? "The tool needs approval for this call."];
  let admission: Admission;
  let grounds: Grounds = {};
  try {
    const provenance = await judgeProvenance(chat, tool, args);
    if (provenance instanceof Refusal) return provenance;
    if (provenance) {
      reasons.push(provenance.reason);
      grounds = { mark: provenance.mark };
    } else if (reasons.length === 0 && options.asked) {
      reasons.push("The person was asked about this call.");
      grounds = { cause: "asked" };
    }
    trial?.passed("origin");
    admission = await admit(chat, tool, args, reasons, trial !== undefined);
    if (admission.verdict === "doubted") {
      reasons.push("The same call was made before, and whether it took effect is unknown.");
      grounds = { cause: "doubt" };
      admission = await admit(chat, tool, args, reasons, trial !== undefined);
    }
  } catch (error) {
    return notYet(tool.name, "its limits and approvals cannot be checked now.", `The store failed: ${explain(error)}`);
  }
  if (admission.verdict === "admitted") return admission;
  if (admission.verdict !== "limited") trial?.passed("limits");

  const ask = trial ? undefined : (chat.core.approver ?? options.ask);
  const answered =
    admission.verdict === "pending" && ask && (await awaitAnswer(chat.core, admission.question, ask, options.signal));
  // An answer waives nothing, so the whole stage runs again.
  return answered
    ? authorize(chat, tool, args, { ...options, asked: true })
    : refusalOf(admission, tool, reasons.join(" "), grounds);
}

const reasonIn = (answer: unknown): string | undefined => (typeof answer === "string" && answer) || undefined;

function consult(rule: Rule, args: JsonObject, { principal }: Chat): unknown {
  const answer = rule(args, { principal });
  return answer instanceof Promise ? inTime(answer, "a rule") : answer;
}

function admit(
  chat: Chat,
  tool: Tool,
  args: JsonObject,
  reasons: readonly string[],
  dryRun: boolean,
): Promise<Admission> {
  const { principal, core } = chat;
  const charges = tool.limits.map((limit) => chargeOf(limit, tool.name, principal.id, args));
  if (reasons.length === 0) return core.store.admit({ call: callKey(chat, tool, args), charges, dryRun });
  const shown = cleaned(args, (text) => core.redactor.redact(text), true);
  const question = newQuestion({
    tool: tool.name,
    principal,
    args: isObject(shown) ? shown : {},
    reason: reasons.join(" "),
  });
  return core.store.admit({ call: callKey(chat, tool, args), charges, question, dryRun });
}

function refusalOf(
  admission: Exclude<Admission, { verdict: "admitted" }>,
  { name, limits }: Tool,
  why: string,
  grounds: Grounds,
): Refusal {
  if (admission.verdict === "pending") {
    const message = `${name} did not run: it needs a person's approval. Ask the person to approve it, and once they have, make the identical call again. ${why}`;
    return new Refusal(
      { error: "approval_required", message, retry: false, approval_id: admission.question.id },
      why,
      grounds,
    );
  }
  if (admission.verdict === "refused") {
    return notRun(
      "denied",
      name,
      "the person declined this call. Do not ask again.",
      `The request ${admission.approval} was declined.`,
      { approval: admission.approval },
    );
  }
  const limit = admission.verdict === "limited" && limits[admission.charge];
  if (limit) return notRun("limit_exceeded", name, limitAdvice(limit, admission));
  return notRun(
    "limit_exceeded",
    name,
    "too many calls are waiting for approval. Ask the person to answer those first.",
  );
}

const definitions = new WeakMap<Tool, string>();

/** Names one exact call: its principal, its tool as it is defined now, and its arguments. */
export function callKey({ principal, key }: Chat, tool: Tool, args: JsonObject): string {
  const { name, description, effect, schema, declared } = tool;
  const definition = definitions.get(tool) ?? fingerprint({ name, description, effect, schema, declared });
  definitions.set(tool, definition);
  // Conversations without a principal are strangers to each other.
  return hash(
    "sha256",
    `${principal.id === "" ? key : JSON.stringify(principal.id)}${definition}${canonical(args)}`,
    "base64url",
  );
}
