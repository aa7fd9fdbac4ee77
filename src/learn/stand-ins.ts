import type { OutcomeRecord } from "../audit/record.ts";
import { Failure, type Ran } from "../boundary/failure.ts";
import { Refusal } from "../boundary/rejection.ts";
import type { Tool } from "../boundary/tool.ts";
import type { LiveTool } from "../boundary/toolbox.ts";

/** A stand-in waits for its logged outcome, however long the reading takes. */
const NEVER_MS = 2 ** 31 - 1;

/** The tool with all its rules, and with `run` in place of its action, its secrets and the checks on its result. */
export function standIn(entry: Tool | LiveTool, run: Tool["run"]): Tool | LiveTool {
  const tool = "current" in entry ? entry.current : entry;
  if (tool instanceof Refusal) return { name: entry.name, current: tool, sensitive: [], ready: () => tool, watch() {} };
  const output = { ...tool.output, check: undefined, keep: undefined, maxBytes: undefined, fence: false };
  return { ...tool, run, secrets: [], sensitive: [], timeoutMs: NEVER_MS, output };
}

/** The reasons of the failures that leave it open whether the tool took effect. */
const IN_DOUBT = /^(?:it failed with an internal error|it gave no answer|Its server stopped before)/;

/**
 * Whether a logged call reached its tool. The log does not always say, and then this gives the answer that restricts
 * less: a later refusal that came of it names its cause, and is recognised by that.
 */
export function ranOf(outcome: OutcomeRecord | undefined): Ran {
  if (!outcome) return "no";
  const reason = outcome.reason ?? "";
  if (IN_DOUBT.test(reason)) return "maybe";
  const unreached =
    /^(?:denied|unavailable)$/.test(outcome.outcome) || /^the (?:call was|database cannot)/i.test(reason);
  return unreached ? "no" : "yes";
}

/** What a stand-in gives for a logged outcome. */
export function resultOf(outcome: OutcomeRecord | undefined): Failure | null {
  return outcome?.outcome === "ok" ? null : new Failure("tool_failed", ranOf(outcome), "as logged.");
}
