import { kindKeywords } from "../kinds/kind.ts";
import { freeOperations } from "../kinds/operations.ts";
import { compileArguments } from "../schema/arguments.ts";
import type { JsonObject } from "../schema/json.ts";
import { SetupError } from "../schema/setup-error.ts";
import type { Tool } from "./tool.ts";

export interface InputOptions {
  /** The keyword whose values are filled in. A policy fills its own defaults and not upstream's. */
  readonly defaultKeyword?: string;
  /** Rules that run once the schema has passed. */
  readonly refine?: Tool["check"] | undefined;
}

/** Turns a normalised schema into a tool's closed schema and its check, unless it leaves an operation free. */
export function compileInput(
  normalized: JsonObject,
  { refine, ...options }: InputOptions,
): Pick<Tool, "schema" | "check"> {
  if (normalized.type !== undefined && ![normalized.type].flat().includes("object")) {
    throw new SetupError("A tool's arguments are an object. Wrap this schema in one, under a name.", ["input"]);
  }
  const free = freeOperations(normalized);
  if (free[0]) throw new SetupError(free.map(({ message }) => message).join("\n"), ["input", free[0].field]);

  const { schema, check } = compileArguments(normalized, { ...options, keywords: kindKeywords });
  return {
    schema,
    check(args) {
      const issues = check(args);
      return issues.length > 0 || !refine ? issues : refine(args);
    },
  };
}
