import { close } from "./close.ts";
import { type Check, type CompileOptions, checker, compile } from "./compile.ts";
import type { Issue } from "./issue.ts";
import type { JsonObject } from "./json.ts";
import { MOST_ISSUES } from "./keywords/test.ts";
import { JSON_TEXT, type Place, rootPlace } from "./place.ts";
import { prepare } from "./prepare.ts";

export interface ArgumentsCheck {
  /** The closed schema: what is enforced, and what the model is shown. */
  readonly schema: JsonObject;
  /** Completes `args` in place, then says what is wrong with them. */
  check(args: JsonObject): readonly Issue[];
}

/**
 * Builds the check for a tool's arguments. It closes the schema, reads `null` for an optional field as that field left
 * out, parses JSON text where `x-json-text` asks for it, and fills in the defaults that `defaultKeyword` gives.
 * @example compileArguments(normalize({ properties: { limit: {} } })).check({ limt: 1 }) // [{ code: "unknown_key", … }]
 */
export function compileArguments(
  normalized: JsonObject,
  options: CompileOptions & { defaultKeyword?: string } = {},
): ArgumentsCheck {
  const { schema, mayWiden } = close(normalized);
  let hasJsonText = false;
  const noteJsonText = () => {
    hasJsonText = true;
    return () => undefined;
  };
  const closed = checker(schema, { keywords: { ...options.keywords, [JSON_TEXT]: noteJsonText } });
  let root: Place | undefined;
  let original: Check | undefined;
  const check = (args: JsonObject): readonly Issue[] => {
    root ??= rootPlace(closed, options.defaultKeyword ?? "default");
    const unread = prepare(root, args, hasJsonText, closed.memory);
    const issues = closed.check(args);
    if (unread.length > 0) return [...unread, ...issues.filter((one) => !within(unread, one))].slice(0, MOST_ISSUES);
    if (issues.length > 0 || !mayWiden) return issues;
    original ??= compile(normalized, options);
    return original(args);
  };
  return { schema, check: (args) => closed.guard(check, args) };
}

/** Whether an issue is about a value that is already known to be unreadable. */
function within(unread: readonly Issue[], { path, received }: Issue): boolean {
  return (
    typeof received === "string" &&
    unread.some((one) => one.received === received && path.every((key, index) => key === one.path[index]))
  );
}
