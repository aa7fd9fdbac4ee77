import type { Issue } from "../schema/issue.ts";
import type { JsonObject } from "../schema/json.ts";
import type { Sent } from "./read.ts";
import { detailsOf, notRun, Refusal } from "./rejection.ts";
import type { Attempt, Retries } from "./retries.ts";
import type { Tool } from "./tool.ts";

const EXHAUSTED = "too many calls in a row had invalid arguments. Stop calling it, and ask the person how to go on.";

/** The second stage: the closed schema, defaults, kinds and refinements, under the retry budget. */
export async function validate(
  tool: Tool,
  sent: Sent,
  attempt: Attempt,
  retries: Retries,
): Promise<JsonObject | Refusal> {
  if (retries.exhausted(attempt)) return notRun("retries_exhausted", tool.name, EXHAUSTED);
  if (!sent.args) return invalid(tool, [sent.issue], retries.fail(attempt));
  const found = tool.check(sent.args);
  const issues = found instanceof Promise ? await found : found;
  if (issues.length > 0) return invalid(tool, issues, retries.fail(attempt));
  retries.pass(attempt);
  return sent.args;
}

function invalid({ name }: Tool, issues: readonly Issue[], left: number): Refusal {
  const details = detailsOf(issues);
  if (left === 0)
    return new Refusal({ ...notRun("retries_exhausted", name, EXHAUSTED).rejection, retries_left: 0, details });
  const fields = new Set(issues.map(({ path }) => path.join("\0")));
  const what = fields.has("")
    ? "the arguments are"
    : fields.size === 1
      ? "1 argument is"
      : `${fields.size} arguments are`;
  const message = `${name} did not run: ${what} invalid.`;
  return new Refusal({ error: "invalid_arguments", message, retry: true, retries_left: left, details });
}
