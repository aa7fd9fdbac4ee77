import { isObject, type JsonObject } from "./json.ts";
import { ownParts, type Schema, unions } from "./walk.ts";

/** The types that a node's own `type` keyword admits; all of them if it has none. */
export function typesOf(node: JsonObject): string[] {
  if (node.type === undefined) return ["null", "boolean", "number", "string", "array", "object"];
  return (Array.isArray(node.type) ? node.type : [node.type]).map(String);
}

/**
 * Makes a test of whether every value of a schema is bound by some node that passes `test`: the schema itself, a part
 * of its `allOf`, its reference, or each branch of a union. Every node is visited once, however often it is shared.
 *
 *     holds(root, (node) => "maxLength" in node)({ allOf: [{ type: "string" }, { maxLength: 9 }] }); // true
 */
export function holds(root: JsonObject, test: (node: JsonObject) => boolean): (schema: Schema) => boolean {
  const known = new Map<JsonObject, boolean>();
  return function bound(schema: Schema): boolean {
    if (typeof schema === "boolean") return !schema;
    let answer = known.get(schema);
    if (answer === undefined) {
      // A reference that leads back here proves nothing.
      known.set(schema, false);
      answer =
        test(schema) || ownParts(root, schema).some(bound) || unions(schema).some((branches) => branches.every(bound));
      known.set(schema, answer);
    }
    return answer;
  };
}

/** Every node that has a say about a value of `schema`, through references, `allOf` and unions. Outermost first. */
export function nodesOf(root: JsonObject, schema: Schema): JsonObject[] {
  const found = new Set([schema]);
  for (const node of found) {
    if (!isObject(node)) continue;
    for (const inner of [...ownParts(root, node), ...unions(node).flat()]) found.add(inner);
  }
  return [...found].filter(isObject);
}
