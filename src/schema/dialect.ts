import { isObject, type JsonObject, setOwn } from "./json.ts";
import { SETTINGS } from "./settings.ts";
import { SetupError } from "./setup-error.ts";
import { HOLDERS } from "./walk.ts";

const DIALECT = /^https?:\/\/json-schema\.org\/(?:(draft-0[467]\/)|draft\/(?:2019-09|2020-12)\/)?schema#?$/;

/** Whether a schema is in draft-07 or older, where `$ref` silences the keywords beside it. */
export function isLegacy(schema: JsonObject, inherited: boolean): boolean {
  if (schema.$schema === undefined) return inherited;
  const match = typeof schema.$schema === "string" ? DIALECT.exec(schema.$schema) : null;
  if (match) return match[1] !== undefined;
  throw new SetupError(
    `$schema ${JSON.stringify(schema.$schema)} is an unknown dialect, whose vocabulary cannot be enforced; use 2020-12 or draft-07`,
    ["$schema"],
  );
}

/** One schema's own keywords in their 2020-12 spelling. Old spellings are read under any label, as servers mix them. */
export function modernize(schema: JsonObject, legacy: boolean): JsonObject {
  if (legacy && schema.$ref !== undefined) {
    const asserts = (key: string) => SETTINGS.has(key) || HOLDERS.has(key) || key === "dependencies";
    return Object.fromEntries(Object.entries(schema).filter(([key]) => !asserts(key)));
  }
  let modern = schema;
  if (Array.isArray(modern.items)) {
    const { items, additionalItems, ...rest } = modern;
    modern = joined(rest, { prefixItems: items, ...(additionalItems !== undefined && { items: additionalItems }) });
  }
  if (modern.dependencies !== undefined) {
    const { dependencies, ...rest } = modern;
    if (!isObject(dependencies)) throw new SetupError("dependencies must be an object", ["dependencies"]);
    const split: Record<string, JsonObject> = {};
    for (const [name, need] of Object.entries(dependencies)) {
      const keyword = Array.isArray(need) ? "dependentRequired" : "dependentSchemas";
      split[keyword] ??= {};
      setOwn(split[keyword], name, need);
    }
    modern = joined(rest, split);
  }
  if (typeof modern.exclusiveMinimum === "boolean") modern = withBound(modern, "exclusiveMinimum", "minimum");
  if (typeof modern.exclusiveMaximum === "boolean") modern = withBound(modern, "exclusiveMaximum", "maximum");
  return modern;
}

function joined(schema: JsonObject, added: JsonObject): JsonObject {
  const clash = Object.keys(added).find((keyword) => Object.hasOwn(schema, keyword));
  if (clash) throw new SetupError(`${clash} stands beside its draft-07 spelling; keep one of them`, [clash]);
  return { ...schema, ...added };
}

/** Draft-04 and OpenAPI 3.0 make a bound exclusive with a flag. */
function withBound(schema: JsonObject, exclusive: string, inclusive: string): JsonObject {
  const { [exclusive]: flag, [inclusive]: bound, ...rest } = schema;
  return bound === undefined ? rest : { ...rest, [flag ? exclusive : inclusive]: bound };
}
