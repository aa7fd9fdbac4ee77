import { modernize } from "./dialect.ts";
import { ExactNumber } from "./exact.ts";
import { isObject, type Json, type JsonObject, LIMITS, setOwn } from "./json.ts";
import { compilePattern } from "./pattern.ts";
import { enter, namer, OUTERMOST, refuseLoops, resolver, type Scope, type Target } from "./references.ts";
import { SETTINGS } from "./settings.ts";
import { SetupError } from "./setup-error.ts";
import { DEFS, HOLDERS, named, type Schema } from "./walk.ts";

const DROPPED = new Set(["$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions", "additionalItems"]);
const REFUSED = new Map([
  ["$dynamicRef", "is a dynamic reference, which cannot be enforced; use $ref"],
  ["$recursiveRef", "is a dynamic reference, which cannot be enforced; use $ref"],
  ["$vocabulary", "declares a vocabulary, which cannot be enforced; remove it"],
]);

/**
 * The one inner form of a schema: a fresh copy in 2020-12, whose every `$ref` is `#/$defs/NAME`.
 * Throws a `SetupError` for what is malformed, too large or not enforceable.
 * @example normalize({ items: [{ type: "string" }] }) // { prefixItems: [{ type: "string" }] }
 */
export function normalize(schema: unknown): JsonObject {
  if (typeof schema === "boolean") return schema ? {} : { not: {} };
  const document = copyData(schema, 0, { bytes: LIMITS.schemaBytes });
  if (!isObject(document)) throw new SetupError("a schema must be an object, true or false");

  const targets = new Map<Json | undefined, Target & { name: string }>();
  const nameFor = namer();
  let resolve: ReturnType<typeof resolver> | undefined;
  let at: (string | number)[] = [];
  // A target that lies inside another is written out twice, so the size of the document does not bound the work.
  let budget = LIMITS.schemaBytes / 2;

  function refer(ref: Json, scope: Scope, root: JsonObject): string {
    if (typeof ref !== "string") throw new SetupError("$ref must be a string");
    resolve ??= resolver(root);
    const target = resolve(ref, scope);
    const entry = targets.get(target.schema) ?? { ...target, name: nameFor(String(target.at.at(-1) ?? "root")) };
    targets.set(target.schema, entry);
    return DEFS + entry.name;
  }

  const rewrite = (written: Json | undefined, outer: Scope): Schema => {
    if (--budget < 0) throw new SetupError("the schema is too large with its references written out; simplify it");
    if (typeof written === "boolean") return written;
    if (!isObject(written)) throw new SetupError("a schema must be an object, true or false");
    const scope = enter(written, outer);
    const modern = modernize(written, scope.legacy);
    const result: JsonObject = {};
    for (const keyword of Object.keys(modern)) {
      const setting = modern[keyword] ?? null;
      if (DROPPED.has(keyword) || (keyword === "prefixItems" && Array.isArray(setting) && !setting.length)) continue;
      at.push(keyword);
      setOwn(result, keyword, keyword === "$ref" ? refer(setting, scope, document) : read(keyword, setting, scope));
      at.pop();
    }
    return result;
  };

  function read(keyword: string, setting: Json, scope: Scope): Json {
    const holds = HOLDERS.get(keyword);
    if (holds === undefined) return checked(keyword, setting);
    if (holds === "one") return rewrite(setting, scope);
    const child = (written: Json | undefined, key: string | number): Schema => {
      at.push(key);
      const result = rewrite(written, scope);
      at.pop();
      return result;
    };
    if (holds === "list") {
      if (Array.isArray(setting) && setting.length > 0) return setting.map(child);
      throw new SetupError(`${keyword} must be a list of at least one schema`);
    }
    if (!isObject(setting)) throw new SetupError(`${keyword} must be an object whose values are schemas`);
    if (keyword === "patternProperties") for (const [source] of named(setting)) compilePattern(source);
    const children: JsonObject = {};
    for (const name of Object.keys(setting)) setOwn(children, name, child(setting[name], name));
    return children;
  }

  let root: Schema;
  const defs: JsonObject = {};
  try {
    root = rewrite(document, OUTERMOST);
    for (const target of targets.values()) {
      at = [...target.at];
      defs[target.name] = rewrite(target.schema, target.scope);
    }
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const where = [...at, ...error.at];
    throw new SetupError(`${error.message} (at #/${where.join("/")})`, where);
  }
  const normalized = isObject(root) ? root : {};
  if (targets.size > 0) refuseLoops(Object.assign(normalized, { $defs: defs }));
  return normalized;
}

function checked(keyword: string, setting: Json): Json {
  const rule = SETTINGS.get(keyword);
  if (rule && !rule.accepts(setting)) {
    throw new SetupError(`${keyword} must be ${rule.expected}, not ${JSON.stringify(setting).slice(0, 64)}`);
  }
  if (!rule && REFUSED.has(keyword)) throw new SetupError(`${keyword} ${REFUSED.get(keyword)}`);
  if (keyword === "pattern") compilePattern(String(setting));
  return setting;
}

/** Unlike arguments, a schema may hold an inexact number: servers state the bounds of a 64-bit integer. */
function copyData(value: unknown, depth: number, room: { bytes: number }): Json {
  room.bytes -=
    typeof value === "string" ? Buffer.byteLength(value) + 3 : typeof value === "object" ? 2 : String(value).length + 1;
  if (room.bytes < 0) throw new SetupError("the schema is larger than 1 MiB; make it smaller");
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (value instanceof ExactNumber) return copyData(Number(value.digits), depth, room);
  // A level of properties is two levels of JSON.
  if (depth > LIMITS.depth * 2) throw new SetupError(`the schema is deeper than ${LIMITS.depth} levels; flatten it`);
  if (Array.isArray(value)) return Array.from(value, (item) => copyData(item, depth + 1, room));
  const prototype = isObject(value) ? Object.getPrototypeOf(value) : undefined;
  if (!isObject(value) || (prototype !== null && Object.getPrototypeOf(prototype) !== null)) {
    const what =
      typeof value === "object" ? "an instance of a class" : typeof value === "number" ? value : typeof value;
    throw new SetupError(`a schema must be plain JSON, but this one holds ${what}`);
  }
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    room.bytes -= key.length + 3;
    if (value[key] !== undefined) setOwn(copy, key, copyData(value[key], depth + 1, room));
  }
  return copy;
}
