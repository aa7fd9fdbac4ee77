import type { Tool } from "../boundary/tool.ts";
import { parseDuration } from "../schema/duration.ts";
import { ITEMS, parseField, VALUES } from "../schema/field-path.ts";
import type { Issue } from "../schema/issue.ts";
import type { Path } from "../schema/json.ts";
import type { Outline } from "../schema/outline.ts";
import { compileRule } from "./cel.ts";
import type { Refinement, ToolRules } from "./shape.ts";
import type { Templates } from "./template.ts";

/** One entry of `tools`, and what it needs from the rest of the policy. */
export interface Entry {
  readonly name: string;
  readonly rules: ToolRules;
  readonly at: Path;
  readonly base: string;
  /** The names of the policy's secrets. */
  readonly secrets: readonly string[];
}

/** What an action makes of an entry. */
export interface Action extends Omit<Tool, "name" | "effect"> {
  readonly templates: Templates;
}

/** Adds the rules that every tool of a policy takes, whatever its action. */
export function assemble({ name, rules, at }: Entry, { templates, ...action }: Action): Tool {
  const refinements = (rules.refine ?? []).map((each, index) =>
    refinement(each, templates.args, [...at, "refine", index]),
  );
  const check: Tool["check"] = async (args) => {
    const issues = await action.check(args);
    return issues.length > 0 ? issues : refinements.flatMap((refine) => refine(args));
  };
  return {
    ...action,
    name,
    effect: rules.effect,
    description: rules.description ?? action.description,
    check: refinements.length > 0 ? check : action.check,
    timeoutMs: rules.timeout === undefined ? undefined : parseDuration(rules.timeout, [...at, "timeout"]),
  };
}

function refinement({ check, field, message }: Refinement, args: Outline, at: Path) {
  const rule = compileRule(check, args, [...at, "check"]);
  const named = field === undefined ? [] : parseField(field, [...at, "field"]);
  args.find(named, [...at, "field"]);
  const end = named.findIndex((step) => step === ITEMS || step === VALUES);
  const issue: Issue = { path: named.slice(0, end < 0 ? undefined : end).map(String), code: "refinement", message };
  return (values: Parameters<Tool["check"]>[0]): Issue[] => (rule(values, { id: "" }) === true ? [] : [issue]);
}
