import { close } from "./close.ts";
import { type CompileOptions, checker, compile, customsOf } from "./compile.ts";
import type { Issue } from "./issue.ts";
import type { JsonObject } from "./json.ts";
import { lazy, MOST_ISSUES } from "./keywords/test.ts";
import { rootPlace, takesJsonText } from "./place.ts";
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
  const customs = customsOf(schema, options);
  let check: ArgumentsCheck["check"] | undefined;

  // Every mistake has been found by now. Most of a server's tools are never called, so the rest waits for a call.
  const build = (): ArgumentsCheck["check"] => {
    const closed = checker(schema, customs);
    const texts = takesJsonText(schema);
    const root = lazy(() => rootPlace(closed, options.defaultKeyword ?? "default"));
    const original = lazy(() => compile(normalized, options));
    const issuesOf = (args: JsonObject): readonly Issue[] => {
      const unread = prepare(root(), args, texts, closed.memory);
      const issues = closed.check(args);
      if (unread.length > 0) return [...unread, ...issues.filter((one) => !within(unread, one))].slice(0, MOST_ISSUES);
      return issues.length > 0 || !mayWiden ? issues : original()(args);
    };
    return (args) => closed.guard(issuesOf, args);
  };
  return {
    schema,
    check(args) {
      check ??= build();
      return check(args);
    },
  };
}

/** Whether an issue is about a value that is already known to be unreadable. */
function within(unread: readonly Issue[], { path, received }: Issue): boolean {
  return (
    typeof received === "string" &&
    unread.some((one) => one.received === received && path.every((key, index) => key === one.path[index]))
  );
}
