import type { DecisionRecord, OutcomeRecord } from "../audit/record.ts";
import type { Stage } from "./api.ts";

const [FIND, VALIDATE, AUTHORIZE, EXECUTE, SCREEN] = ["Find", "Validate", "Authorize", "Execute", "Screen"];
const PATH = [FIND, VALIDATE, AUTHORIZE, EXECUTE, SCREEN];
const STOPS_AT = new Map([
  ["unknown_tool", FIND],
  ["tool_changed", FIND],
  ["invalid_arguments", VALIDATE],
  ["retries_exhausted", VALIDATE],
  ["approval_required", AUTHORIZE],
  ["limit_exceeded", AUTHORIZE],
]);

/** How far a call got, as far as its two records prove. */
export function stagesOf(decision: DecisionRecord, outcome: OutcomeRecord | undefined): Stage[] {
  const { verdict, reason = "", details, approval } = decision;
  const stopped = (name: string, note: string, path = PATH): Stage[] =>
    path.map((each, at) => ({
      name: each,
      state: each === name ? "stopped" : at < path.indexOf(name) ? "passed" : "skipped",
      note: each === name ? note : "",
    }));
  if (verdict !== "allowed") {
    const fields = Array.isArray(details) ? details.map((each) => `${each?.field || "arguments"}: ${each?.code}`) : [];
    const note = fields.length > 0 ? `${reason} (${fields.join(", ")})` : reason;
    const name = STOPS_AT.get(verdict);
    // Any of the first three stages can answer denied or unavailable, and the log does not say which did.
    return name ? stopped(name, note) : stopped("Checks", note, ["Checks", EXECUTE, SCREEN]);
  }
  const passed = (name: string, note = ""): Stage => ({ name, state: "passed", note });
  const checks = [passed(FIND), passed(VALIDATE), passed(AUTHORIZE, approval ? "A person approved it." : "")];
  if (!outcome) {
    const note = "No outcome is logged: it is still running, or its process ended.";
    return [...checks, { name: EXECUTE, state: "open", note }];
  }
  if (outcome.outcome === "ok") return [...checks, passed(EXECUTE), passed(SCREEN)];
  const note = outcome.reason ?? "";
  return outcome.outcome === "output_blocked"
    ? [...checks, passed(EXECUTE), { name: SCREEN, state: "stopped", note }]
    : [...checks, { name: EXECUTE, state: "stopped", note }];
}
