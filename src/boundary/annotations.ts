import { isObject, type JsonObject } from "../schema/json.ts";
import { mapSubschemas } from "../schema/walk.ts";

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
