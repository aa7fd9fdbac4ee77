import { type Check, compile } from "./compile.ts";
import { formatPath, ITEMS, VALUES } from "./field-path.ts";
import type { Issue } from "./issue.ts";
import type { Json, JsonObject, Path } from "./json.ts";
import { Outline } from "./outline.ts";
import { copyJson } from "./read.ts";
import { SetupError } from "./setup-error.ts";
import { didYouMean } from "./suggest.ts";

const checks = new WeakMap<JsonObject, Check>();

/** What is wrong with something that a person declared, in words for them; the checker's own are for a model. */
export function mistakesIn(declared: unknown, schema: JsonObject): Pick<Issue, "path" | "message">[] {
  const check = checks.get(schema) ?? compile(schema);
  checks.set(schema, check);
  const read = copyJson(declared, { bytes: Number.POSITIVE_INFINITY, skipUndefined: true, largeNumbers: true });
  return (read.ok ? check(read.value) : [read.issue]).map(({ path, code, message, allowed }) => {
    const worded = code === "unknown_key" ? message.replace(/^[^;]*/, "is not a setting here") : message;
    if (worded.endsWith("?")) return { path, message: worded };
    if (allowed) return { path, message: `${worded}. Choose from ${allowed.join(", ")}.` };
    const example = exampleAt(schema, path);
    return { path, message: `${worded}${example === undefined ? "" : `, as in ${example}`}.` };
  });
}

function exampleAt(schema: JsonObject, path: Path): Json | undefined {
  const place = path.reduce(
    (outer: Outline | undefined, step) => outer?.child(typeof step === "number" ? ITEMS : step) ?? outer?.child(VALUES),
    new Outline(schema),
  );
  return place?.nodes().flatMap(({ examples }) => examples ?? [])[0];
}

/** Stops start-up at the first mistake in options that came from code. */
export function requireShape(declared: unknown, schema: JsonObject): void {
  const [mistake] = mistakesIn(declared, schema);
  if (mistake) throw new SetupError(`${formatPath(mistake.path)} ${mistake.message}`, mistake.path);
}

/** A misspelt option would silently leave its guard out. */
export function requireKnownKeys(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw new SetupError(`${unknown} is not an option${didYouMean(unknown, known) || "."}`, [unknown]);
}
