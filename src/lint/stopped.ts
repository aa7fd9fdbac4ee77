import { OPERATIONS, type OperationCategory } from "../kinds/operations.ts";
import { flow } from "../policy/draft/yaml.ts";
import { formatPath } from "../schema/field-path.ts";
import type { Declarations } from "./declared.ts";
import { remedyFor } from "./remedies.ts";
import type { Finding } from "./rule.ts";
import { freeOperation } from "./rules/free-operation.ts";

// A tool with a free operation is never built, and a module may use another copy of toolbound, so the message is all there is.

const CATEGORIES = Object.keys(OPERATIONS) as OperationCategory[];
const STOP =
  /(?:^ *|: )((?:(?!: ).)+?) is a free (string|map), so a model could ([^.]+)\.(?: Its pattern only looks closed: .*?\.(?= [A-Z]))?/gm;

/** The tool whose input a failed start-up names: one of a policy's, or one from `defineTool`. */
export function stoppedTool(message: string, inPolicy: readonly string[] = []): string | undefined {
  const named = (name: string): boolean => message.includes(`: ${formatPath(["tools", name, "input"])}`);
  return inPolicy.find(named) ?? /^Tool (\S+): /.exec(message)?.[1];
}

/** The free operations in the message that stopped a tool. None if something else stopped it. */
export function stoppedAt(tool: string, message: string, { inCode, positionOf }: Declarations): Finding[] {
  const { id, severity, why } = freeOperation;
  return [...message.matchAll(STOP)].map(([said, field = "", shape, risk]) => {
    const category = CATEGORIES.find((each) => OPERATIONS[each].risk === risk) ?? "raw";
    const { policy, code } = remedyFor({ category, shape: shape === "map" ? shape : "string" });
    const fix = inCode ? `${field}: ${code}` : `input: ${flow({ [field]: policy })}`;
    const position = positionOf(tool, ["input", field]);
    return { rule: id, severity, tool, field, message: said.replace(/^:? */, ""), why, fix, ...position };
  });
}
