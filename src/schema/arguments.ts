import { close } from "./close.ts";
import { type Check, type CompileOptions, checker, compile } from "./compile.ts";
import type { Issue } from "./issue.ts";
import { isObject, type Json, type JsonObject, LIMITS, own, setOwn } from "./json.ts";
import { enough, issue, MOST_ISSUES } from "./keywords/test.ts";
import { fold, type Place, rootPlace } from "./place.ts";
import { readJson } from "./read.ts";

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
  const closed = checker(schema, options);
  let root: Place | undefined;
  let original: Check | undefined;
  return {
    schema,
    check(args) {
      root ??= rootPlace(closed, options.defaultKeyword ?? "default");
      const unread: Issue[] = [];
      prepare(root, args, [], unread);
      const issues = closed.check(args);
      if (unread.length > 0) return [...unread, ...issues.filter((one) => !within(unread, one))].slice(0, MOST_ISSUES);
      if (issues.length > 0 || !mayWiden) return issues;
      original ??= compile(normalized, options);
      return original(args);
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

/** Returns the value to check: the same one, completed, unless it was JSON text. */
function prepare(start: Place, sent: Json, path: (string | number)[], out: Issue[]): Json {
  let place = start;
  let value = sent;
  if (place.jsonText && typeof value === "string" && !enough(out)) {
    const read = readJson(value, { depth: LIMITS.depth - path.length });
    if (read.ok) value = read.value;
    else out.push({ ...read.issue, path: [...path, ...read.issue.path], received: value });
  }
  if (typeof value !== "object" || value === null) return value;
  // Taken before any default is filled in: a default is used as written, or a recursive one would never end.
  const keys = Array.isArray(value) ? [] : Object.keys(value);
  while (place.settle) {
    // What is already known comes first, so that a field that was left out, or filled in, helps to choose the branch.
    if (isObject(value)) complete(place, value);
    place = place.settle(value);
  }
  if (Array.isArray(value)) prepareItems(place, value, path, out);
  else prepareMembers(place, value, keys, path, out);
  return value;
}

function prepareItems(place: Place, list: Json[], path: (string | number)[], out: Issue[]): void {
  for (let index = 0; index < list.length; index++) {
    const item = list[index] ?? null;
    const inner = place.item(index);
    if (typeof item !== "object" && !inner.jsonText) continue;
    path.push(index);
    list[index] = prepare(inner, item, path, out);
    path.pop();
  }
}

function prepareMembers(
  place: Place,
  object: JsonObject,
  keys: string[],
  path: (string | number)[],
  out: Issue[],
): void {
  for (const key of keys) {
    const member = own(object, key) ?? null;
    const inner = place.member(key);
    if (typeof member !== "object" && !inner.jsonText) continue;
    path.push(key);
    const prepared = prepare(inner, member, path, out);
    if (prepared !== member) setOwn(object, key, prepared);
    path.pop();
  }
  complete(place, object);
  if (place.folded) refuseLookalikes(place, object, path, out);
}

function complete(place: Place, object: JsonObject): void {
  for (const key of Object.keys(object)) if (object[key] === null && place.dropsNull(key)) delete object[key];
  for (const [key, value] of place.defaults) {
    if (!Object.hasOwn(object, key)) setOwn(object, key, typeof value === "object" ? structuredClone(value) : value);
  }
}

/** A server that ignores case would read such a key as another one, whose rule it has not met. */
function refuseLookalikes(place: Place, object: JsonObject, path: readonly (string | number)[], out: Issue[]): void {
  const seen = new Map<string, string>();
  for (const key of Object.keys(object)) {
    if (place.declares(key) || enough(out)) continue;
    const folded = fold(key);
    const twin = place.folded?.get(folded) ?? seen.get(folded);
    if (twin === undefined) seen.set(folded, key);
    else {
      const advice = Object.hasOwn(object, twin) ? "send only one of them" : "use that spelling";
      const message = `differs only in case from ${twin.slice(0, 64).toWellFormed()}; ${advice}`;
      out.push(issue("duplicate_key", message, undefined, undefined, [...path, key]));
    }
  }
}
