import { randomBytes } from "node:crypto";
import type { JsonObject } from "../schema/json.ts";
import { type Authorized, authorize } from "./authorize.ts";
import type { CallOptions, Chat, Trial } from "./chat.ts";
import { andThen, type Eventually, orElse } from "./eventually.ts";
import { CANCELLED, execute } from "./execute.ts";
import { explain, Failure, refusalOf } from "./failure.ts";
import { inTime } from "./patience.ts";
import { read, type Sent } from "./read.ts";
import { decisionEntry, type Logged, outcomeEntry } from "./record.ts";
import { bounded, echo, notRun, type Outcome, Refusal } from "./rejection.ts";
import { release, releasingProgress } from "./release.ts";
import type { Attempt } from "./retries.ts";
import { hasScopes } from "./scopes.ts";
import { observed } from "./telemetry.ts";
import type { Tool } from "./tool.ts";
import { validate } from "./validate.ts";

interface Allowed extends Authorized {
  readonly tool: Tool;
  readonly args: JsonObject;
}

const PROCESS = randomBytes(6).toString("hex");
let calls = 0;

/** The whole path of a call: read, validate, authorize, record, execute, screen, record. It never throws. */
export function call(chat: Chat, name: string, input: unknown, options: CallOptions): Promise<Outcome> {
  const logged = { id: `${PROCESS}-${++calls}`, chat, tool: name, sent: read(input) };
  return observed(logged, options, stages);
}

async function stages(logged: Logged, options: CallOptions): Promise<Outcome> {
  const { chat, tool: name } = logged;
  const { log, retries } = chat.core;
  const attempt = retries.begin(chat.key, name, options.step);

  const deciding = decide(chat, logged.sent, attempt, options);
  const verdict = deciding instanceof Promise ? await deciding : deciding;
  const refused = verdict instanceof Refusal;
  try {
    await log.write(
      refused ? decisionEntry(logged, verdict, undefined) : decisionEntry(logged, undefined, verdict.approval),
    );
  } catch {
    return rejected(chat, notRun("unavailable", echo(name), "the call could not be logged. Tell the person."));
  } finally {
    retries.finish(attempt);
  }
  if (refused) return rejected(chat, verdict);

  const { tool, args } = verdict;
  const started = performance.now();
  const secrets = tool.secrets.length === 0 ? {} : await secretsFor(chat, tool, options);
  const onProgress = options.onProgress && releasingProgress(chat, tool, options.onProgress);
  const result =
    secrets instanceof Failure
      ? secrets
      : await execute(tool, args, { principal: chat.principal, secrets, signal: options.signal, onProgress });

  const releasing = release(chat, tool, args, result);
  const released = releasing instanceof Promise ? await releasing : releasing;
  const failed = released instanceof Refusal;
  log.writeSoon(outcomeEntry(logged, failed ? released : undefined, performance.now() - started));
  return failed ? rejected(chat, released) : { ok: true, value: released.value };
}

/** The stages before anything runs. Whatever throws in them denies the call. */
export function decide(
  chat: Chat,
  sent: Sent,
  attempt: Attempt,
  options: CallOptions,
  trial?: Trial,
): Eventually<Allowed | Refusal> {
  const judge = (tool: Tool | Refusal): Eventually<Allowed | Refusal> => {
    if (tool instanceof Refusal) return tool;
    const lacking = hasScopes(chat.principal, tool)
      ? undefined
      : notRun("denied", tool.name, `it needs a principal with the scopes ${tool.scopes?.join(" ")}.`);
    // A caller without the scopes learns nothing of the schema. A dry run is the operator's, and still tests it.
    if (lacking && !trial) return lacking;
    trial?.passed("scope");
    return andThen(validate(chat.core, tool, sent, attempt, trial !== undefined), (args) => {
      if (args instanceof Refusal) return args;
      trial?.passed("validate");
      const authorized = lacking ?? cancelled(tool, options) ?? authorize(chat, tool, args, options, trial);
      return andThen(authorized, (given) =>
        given instanceof Refusal ? given : { tool, args, approval: given.approval },
      );
    });
  };
  return orElse(
    () => andThen(find(chat, attempt.tool, options), judge),
    (error) => notRun("denied", echo(attempt.tool), "one of its rules could not be checked.", explain(error)),
  );
}

function find(chat: Chat, name: string, { offered }: CallOptions): Eventually<Tool | Refusal> {
  const { toolbox, closed } = chat.core;
  if (chat.ended || closed) return notRun("unavailable", echo(name), "this conversation has ended.");
  return offered
    ? toolbox.findOffer(name, chat.scope)
    : toolbox.find(name, toolbox.has(name) ? chat.scope : listedFor(chat));
}

/** The names that a misspelt one may be corrected to. */
function listedFor({ core, scope, principal }: Chat): Set<string> {
  return new Set(core.toolbox.list(scope).flatMap((tool) => (hasScopes(principal, tool) ? [tool.name] : [])));
}

function secretsFor(
  { core, principal }: Chat,
  tool: Tool,
  { subjectToken }: CallOptions,
): Promise<Record<string, string> | Failure> {
  return inTime(core.secrets.resolve(tool.secrets, principal, subjectToken), "a secret's source").catch(
    (cause) => new Failure("unavailable", "no", "its credentials could not be obtained.", { cause }),
  );
}

/** A call that is cancelled already spends no limit and no approval. */
function cancelled(tool: Tool, { signal }: CallOptions): Refusal | undefined {
  if (!signal) return undefined;
  if (typeof signal.addEventListener !== "function") throw new Error("the option signal is not an AbortSignal");
  return signal.aborted ? refusalOf(new Failure("timeout", "no", CANCELLED), tool, CANCELLED) : undefined;
}

export function rejected({ core: { redactor } }: Chat, { rejection }: Refusal): Outcome & { ok: false } {
  return { ok: false, rejection: bounded({ ...rejection, message: redactor.redact(rejection.message) }) };
}
