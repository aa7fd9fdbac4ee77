import { visible } from "../schema/visible.ts";
import { counted } from "../schema/words.ts";
import type { Report } from "./lint.ts";
import type { Finding } from "./rule.ts";

const MOST_WARNINGS = 5;
const MOST_TOOLS = 3;

/**
 * A report for a person, worst first. Each rule is explained once, and a finding that many tools share is said once.
 * Unless `all` is set, long lists are cut short.
 */
export function forPerson({ tools, findings, silenced }: Report, all = false): string {
  const sections = groupBy(findings, ({ rule }) => rule).map((ofRule) => {
    const [{ severity, rule, why }] = ofRule;
    const alike = groupBy(ofRule, ({ message, fix, stops }) => `${message}\n${fix}\n${stops}`).sort(
      (a, b) => b.length - a.length,
    );
    const shown = all || severity === "error" ? alike : alike.slice(0, MOST_WARNINGS);
    const left = alike.slice(shown.length).flat().length;
    return [
      `${severity} ${rule} (${ofRule.length})`,
      `  ${why}`,
      ...shown.flatMap((group) => ["", ...describe(group, all)]),
      ...(left > 0 ? ["", `  … and ${left} more; --all shows them`] : []),
      "",
    ];
  });
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = `${counted(errors, "error")} and ${counted(findings.length - errors, "warning")}`;
  const quiet = silenced.length > 0 ? `; ${silenced.length} silenced` : "";
  const summary = `${findings.length > 0 ? counts : "No findings"} in ${counted(tools, "tool")}${quiet}.`;
  // Line by line, so that a line break in a stranger's text cannot forge a line of the report.
  return [...sections.flat(), summary].map(visible).join("\n");
}

type Group = [Finding, ...Finding[]];

function describe(group: Group, all: boolean): string[] {
  const [{ message, fix, stops }] = group;
  const shown = all ? group : group.slice(0, MOST_TOOLS);
  const left = group.length - shown.length;
  return [
    `  ${message}${stops ? " This stops start-up." : ""}`,
    ...shown.map(({ tool, file, line }) => `    in ${tool}${file === undefined ? "" : `  ${file}:${line}`}`),
    ...(left > 0 ? [`    and ${left} more; --all shows them`] : []),
    `    fix: ${fix}`,
  ];
}

function groupBy(findings: readonly Finding[], keyOf: (finding: Finding) => string): Group[] {
  const groups = new Map<string, Group>();
  for (const finding of findings) groups.get(keyOf(finding))?.push(finding) ?? groups.set(keyOf(finding), [finding]);
  return [...groups.values()];
}
