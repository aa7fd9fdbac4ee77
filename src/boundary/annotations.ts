import { type FieldPath, VALUES } from "../schema/field-path.ts";
import { fields } from "../schema/fields.ts";
import { nodesOf } from "../schema/holds.ts";
import { isObject, type JsonObject } from "../schema/json.ts";
import { mapSubschemas, type Schema } from "../schema/walk.ts";

/** What authors write on an argument, and the inner name that no client or upstream shares. */
const INNER_NAMES = { jsonText: "x-json-text", sensitive: "x-sensitive" };

export function withInnerNames(schema: JsonObject): JsonObject {
  const copy = mapSubschemas(schema, (child) => (isObject(child) ? withInnerNames(child) : child));
  for (const [written, inner] of Object.entries(INNER_NAMES)) {
    if (copy[written] === true) copy[inner] = true;
    delete copy[written];
  }
  return copy;
}

/** The arguments of a normalised schema that are marked sensitive. */
export function sensitiveFields(schema: JsonObject): FieldPath[] {
  if (!JSON.stringify(schema).includes(INNER_NAMES.sensitive)) return [];
  const marked = (place: Schema): boolean =>
    nodesOf(schema, place).some((node) => node[INNER_NAMES.sensitive] === true);
  return marked(schema) ? [[VALUES]] : fields(schema).flatMap((field) => (marked(field.schema) ? [field.path] : []));
}
