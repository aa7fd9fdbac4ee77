import { OPERATIONS, type OperationCategory } from "../kinds/operations.ts";
import { flow } from "../policy/draft-yaml.ts";
import { readPolicy } from "../policy/read.ts";
import { LINT_SCHEMA } from "../policy/silence.ts";
import { readText, Source } from "../policy/source.ts";
import { mistakesIn, requireShape } from "../schema/declared.ts";
import { formatPath } from "../schema/field-path.ts";
import type { Path } from "../schema/json.ts";
import { SetupError } from "../schema/setup-error.ts";
import type { LintOptions, Silences } from "./lint.ts";
import { remedyFor } from "./remedies.ts";
import type { Finding, Position } from "./rule.ts";
import { freeOperation } from "./rules/free-operation.ts";

/** What a policy or a module says beside its tools: where each is declared, and what is silenced. */
export interface Declarations {
  readonly silences: Silences;
  positionOf(tool: string, at: Path): Position;
}

export function policyDeclarations(file: string): Declarations & { readonly tools: readonly string[] } {
  const { source, written } = readPolicy(file);
  return {
    tools: Object.keys(written.tools),
    silences: { ...written.lint, positionOf: (index) => ({ file, line: source.line(["lint", "silence", index]) }) },
    positionOf: (tool, at) => ({ file, line: source.line(["tools", tool, ...at]) }),
  };
}

/** A tool keeps no line, so it is looked for by its name. One that another file declares gets the first line. */
export function moduleDeclarations(file: string, options: LintOptions = {}): Declarations {
  requireShape({ lint: options }, { properties: { lint: LINT_SCHEMA } });
  const lines = readText(file).split("\n");
  const lineOf = (key: string, value = ""): Position => {
    const spellings = [..."\"'`"].map((quote) => `${key}:${quote}${value}${quote}`);
    const index = lines.findIndex((line) => spellings.some((each) => line.replaceAll(" ", "").includes(each)));
    return { file, line: Math.max(index, 0) + 1 };
  };
  return {
    silences: { ...options, positionOf: (index) => lineOf("tool", options.silence?.[index]?.tool) },
    positionOf: (tool) => lineOf("name", tool),
  };
}

/** Reads a YAML or JSON file that holds what a policy's `lint` does. */
export function readSilences(file: string): Silences {
  const source = new Source(file);
  const data = source.data() ?? {};
  const [mistake] = mistakesIn(data, LINT_SCHEMA);
  if (mistake) {
    const message = mistake.path.length > 0 ? mistake.message : "Put the list of silences under the key silence.";
    throw new SetupError(source.describe(mistake.path, message));
  }
  return { ...(data as LintOptions), positionOf: (index) => ({ file, line: source.line(["silence", index]) }) };
}

const STOP =
  /(?:^ *|: )((?:(?!: ).)+?) is a free (string|map), so a model could ([^.]+)\.(?: Its pattern only looks closed: .*?\.(?= [A-Z]))?/gm;

/** The findings in the message of a start-up that free operations stopped. None if something else stopped it. */
export function stoppedAt(
  message: string,
  declarations: Declarations & { readonly tools?: readonly string[] },
): Finding[] {
  const inPolicy = declarations.tools?.find((name) => message.includes(`: ${formatPath(["tools", name, "input"])}`));
  const tool = inPolicy ?? /^Tool (\S+): /.exec(message)?.[1];
  if (tool === undefined) return [];
  const { id, severity, why } = freeOperation;
  return [...message.matchAll(STOP)].map(([said, field = "", shape, risk]) => {
    const categories = Object.keys(OPERATIONS) as OperationCategory[];
    const category = categories.find((each) => OPERATIONS[each].risk === risk) ?? "raw";
    const { policy, code } = remedyFor({ category, shape: shape === "map" ? shape : "string" });
    const fix = inPolicy ? `input: ${flow({ [field]: policy })}` : `${field}: ${code}`;
    const position = declarations.positionOf(tool, ["input", field]);
    return { rule: id, severity, tool, field, message: said.replace(/^:? */, ""), why, fix, ...position };
  });
}
