import { modernize } from "./dialect.ts";
import { isObject, type Json, type JsonObject, LIMITS, setOwn } from "./json.ts";
import { compilePattern } from "./pattern.ts";
import { enter, namer, OUTERMOST, refuseLoops, resolver, type Scope, type Target } from "./references.ts";
import { copyData, refuseInstance, spend } from "./schema-data.ts";
import { SETTINGS } from "./settings.ts";
import { SetupError } from "./setup-error.ts";
import { cut } from "./visible.ts";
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
  if (!isObject(schema)) throw new SetupError("a schema must be an object, true or false");

  const targets = new Map<Json | undefined, Target & { name: string }>();
  const nameFor = namer();
  let resolve: ReturnType<typeof resolver> | undefined;
  let at: (string | number)[] = [];
  const room = { bytes: LIMITS.schemaBytes };

  function refer(ref: Json, scope: Scope, root: JsonObject): string {
    if (typeof ref !== "string") throw new SetupError("$ref must be a string");
    resolve ??= resolver(copyData(root, 0, { bytes: LIMITS.schemaBytes }));
    const target = resolve(ref, scope);
    const entry = targets.get(target.schema) ?? { ...target, name: nameFor(String(target.at.at(-1) ?? "root")) };
    targets.set(target.schema, entry);
    return DEFS + entry.name;
  }

  const rewrite = (written: Json | undefined, outer: Scope): Schema => {
    spend(room, 2, at.length);
    if (typeof written === "boolean") return written;
    if (!isObject(written)) throw new SetupError("a schema must be an object, true or false");
    refuseInstance(written);
    const scope = enter(written, outer);
    const modern = modernize(written, scope.legacy);
    const result: JsonObject = {};
    for (const keyword of Object.keys(modern)) {
      const setting = modern[keyword];
      if (setting === undefined || (keyword === "prefixItems" && Array.isArray(setting) && !setting.length)) continue;
      at.push(keyword);
      spend(room, keyword.length + 4);
      if (keyword === "$ref") result.$ref = refer(setting, scope, schema);
      else if (!DROPPED.has(keyword)) setOwn(result, keyword, read(keyword, setting, scope));
      // What is dropped still counts towards the limits.
      else copyData(setting, at.length, room);
      at.pop();
    }
    return result;
  };

  function read(keyword: string, setting: Json, scope: Scope): Json {
    const holds = HOLDERS.get(keyword);
    if (holds === undefined) return checked(keyword, copyData(setting, at.length, room));
    if (holds === "one") return rewrite(setting, scope);
    const child = (written: Json | undefined, key: string | number): Schema => {
      at.push(key);
      spend(room, typeof key === "string" ? key.length + 4 : 1);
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
    for (const name of Object.keys(setting))
      if (setting[name] !== undefined) setOwn(children, name, child(setting[name], name));
    return children;
  }

  let root: Schema;
  const defs: JsonObject = {};
  try {
    root = rewrite(schema, OUTERMOST);
    // A target that lies inside another is written out twice, so the size of the document does not bound the work.
    room.bytes = 4 * LIMITS.schemaBytes;
    for (const target of targets.values()) {
      at = [...target.at];
      defs[target.name] = rewrite(target.schema, target.scope);
    }
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const where = [...at, ...error.at];
    throw new SetupError(`${error.message} (at #/${cut(where.join("/"), 200)})`, where);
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
