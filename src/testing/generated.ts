import type { Conversation } from "../boundary/conversation.ts";
import type { DryRun } from "../boundary/dry-run.ts";
import { detailsOf } from "../boundary/rejection.ts";
import type { Tool } from "../boundary/tool.ts";
import { formatPath } from "../schema/field-path.ts";
import type { Issue } from "../schema/issue.ts";
import type { Json, JsonObject, Path } from "../schema/json.ts";
import { formsOf } from "./forms.ts";
import { hostileValues, rawReason } from "./hostile.ts";
import { type Mutation, mutationsOf } from "./mutations.ts";
import { definitionOf, type Place, placesIn, type Site, siteOf, valueAt, withValue } from "./places.ts";
import type { Random } from "./random.ts";
import { describeTrial } from "./rehearsal.ts";
import { issuesOf, search } from "./search.ts";

/** One family of changes that one field did not refuse as it should, or a field that could not be tested. */
export interface Finding {
  /** As in `edits[].newText`. Empty for the arguments as a whole. */
  readonly field: string;
  readonly family: string;
  readonly message: string;
  readonly fix: string;
  /** The first value of the family that showed it, and the call that held it. */
  readonly value?: Json;
  readonly arguments?: Json;
}

export interface ToolReport {
  readonly tool: string;
  /** The first passing call that was found. */
  readonly passing?: JsonObject;
  /** How many changed calls were tried. */
  readonly calls: number;
  readonly findings: readonly Finding[];
  /** The fields declared as `raw`, which are given no hostile values. */
  readonly skipped: readonly { readonly field: string; readonly reason: string }[];
}

export const NO_PASSING_CALL = "no passing call";
/** Past this many places, the members of a shared definition are not tested again under each path to it. */
const IN_FULL = 500;
const MOST_PLACES = 5_000;

/** Finds a passing call for each field of a tool, changes that field alone, and reports what was not refused there. */
export async function testTool(chat: Conversation, tool: Tool, random: Random): Promise<ToolReport> {
  const { name, schema } = tool;
  const { examples, findings } = await checkExamples(tool);
  const skipped = new Map<string, string>();
  const tested = new Set<string>();
  const unreached = new Map<string, Issue | undefined>();
  const entered = new Set<JsonObject>();
  const top = formsOf(schema, [schema, { type: "object" }]);
  const pending: { place: Place; from?: JsonObject }[] = top.map((form) => ({
    place: { forms: [form], path: [], field: [] },
  }));
  let passing: JsonObject | undefined;
  let calls = 0;

  for (const { place, from } of pending) {
    const field = formatPath(place.field);
    const starts = [
      ...examples.filter((example) => valueAt(example, place.path) !== undefined),
      ...(from ? [from] : []),
    ];
    const found = await search(tool, place, starts, random);
    if (!found.args) {
      unreached.set(field, found.issue);
      continue;
    }
    const { args } = found;
    passing ??= args;
    tested.add(field);
    const site = siteOf(schema, top, args, place.path);
    const reason = rawReason(site);
    if (reason !== undefined) skipped.set(field, reason);
    const before = await chat.dryRun(name, args);
    for (const mutation of changesAt(schema, site)) {
      const { family, value, fix = "The tool's check does not keep to its schema. Make the two agree." } = mutation;
      const changed = withValue(args, place.path, value);
      calls++;
      const message = judge(mutation, site, place.path, before, await chat.dryRun(name, JSON.stringify(changed)));
      if (message && !findings.some((other) => other.field === field && other.family === family))
        findings.push({ field, family, message, fix, value, arguments: changed });
    }
    const definition = definitionOf(place.forms.at(-1) ?? []);
    if (pending.length > IN_FULL && definition.every((node) => entered.has(node))) continue;
    for (const node of definition) entered.add(node);
    const inner = placesIn(schema, place, random);
    if (pending.length + inner.length <= MOST_PLACES) pending.push(...inner.map((place) => ({ place, from: args })));
    else findings.push({ field, family: "untested", message: "has too many fields to test", fix: "Split the tool." });
  }

  if (!passing && !unreached.has("")) unreached.set("", undefined);
  for (const [field, issue] of unreached) if (!tested.has(field)) findings.push(noPassingCall(field, issue));
  return { tool: name, passing, calls, findings, skipped: [...skipped].map(([field, reason]) => ({ field, reason })) };
}

function changesAt(root: JsonObject, site: Site): Mutation[] {
  if (site.forms.length === 0) return [];
  const all = [...mutationsOf(root, site), ...hostileValues(site)];
  return [...new Map(all.map((mutation) => [JSON.stringify(mutation.value), mutation])).values()];
}

async function checkExamples(tool: Tool): Promise<{ examples: JsonObject[]; findings: Finding[] }> {
  const examples: JsonObject[] = [];
  const findings: Finding[] = [];
  for (const [index, example] of (tool.examples ?? []).entries()) {
    const [issue] = await issuesOf(tool, example);
    const message = issue && `examples[${index}] is refused: ${sentence(issue)}`;
    if (message) findings.push({ field: "", family: "example", message, fix: "Correct it.", arguments: example });
    else examples.push(example);
  }
  return { examples, findings };
}

/** What is wrong with the answer to a changed call, if anything. */
function judge(
  { at, codes, fix }: Mutation,
  site: Site,
  path: Path,
  before: DryRun,
  after: DryRun,
): string | undefined {
  const details = (!after.ok && after.rejection.details) || [];
  const denied = (trial: DryRun): boolean => !trial.ok && trial.rejection.error === "denied";
  // The author's own rules may stop what the schema admits. Asking a person is not stopping it.
  const ruled = details.some(({ code }) => code === "refinement" || code === "would_change");
  if (fix && (ruled || (denied(after) && !denied(before)))) return undefined;
  if (details.length === 0) return "got through";

  const field = fieldName([...path, ...at]);
  const several = site.forms.length > 1;
  const union = site.union ?? (several && at.length > 0 ? path : undefined);
  const met = details.some((detail) =>
    union
      ? detail.field.startsWith(fieldName(union))
      : detail.field === field && (codes.includes(detail.code) || (several && detail.code === "no_match")),
  );
  return met ? undefined : `was refused as ${describeTrial(after)}, not as ${field}: ${codes.join(" or ")}`;
}

/** A place as a rejection names it, which cuts long keys. */
const fieldName = (path: Path): string => detailsOf([{ path, code: "missing", message: "" }])[0]?.field ?? "";

const sentence = ({ path, message }: Issue): string => `${formatPath(path) || "the call"} ${message}`;

function noPassingCall(field: string, issue: Issue | undefined): Finding {
  return {
    field,
    family: NO_PASSING_CALL,
    message: `was not tested${issue ? `; in the last try, ${sentence(issue)}` : ""}`,
    fix: `Add a call that passes${field && ` and holds ${field}`} to the tool's examples.`,
  };
}
