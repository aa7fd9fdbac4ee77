import { type FieldPath, ITEMS } from "./field-path.ts";
import { isObject, type JsonObject, own } from "./json.ts";
import { SetupError } from "./setup-error.ts";
import { IN_PLACE, listed, mapSubschemas, resolveRef, type Schema } from "./walk.ts";

const isBranch = (keyword: string): boolean => IN_PLACE.has(keyword) && keyword !== "if" && keyword !== "not";
const MOST_NODES = 20_000;

/**
 * A copy of a normalised schema with `change` applied to each schema that describes the values at `field`: the
 * outermost one (`top`) and those in its unions. A shared definition is copied, so that its other uses stay as they are.
 * `oneOf` becomes `anyOf`, since changing a branch changes how many match: the original must still be checked.
 */
export function editAt(
  root: JsonObject,
  field: FieldPath,
  change: (node: JsonObject, top: boolean) => JsonObject,
): JsonObject {
  let visited = 0;

  function edit(schema: Schema, depth: number, top: boolean): Schema {
    if (schema === false) return schema;
    if (++visited > MOST_NODES) throw new SetupError("The schema has too many branches to narrow.");
    const node = mapSubschemas(opened(root, schema), (child, keyword) =>
      isBranch(keyword) ? edit(child, depth, false) : child,
    );
    const step = field[depth];
    return step === undefined ? change(node, top) : changeChild(node, step, (child) => edit(child, depth + 1, true));
  }

  const edited = edit(root, 0, true);
  return isObject(edited) ? edited : root;
}

/** A copy of `node` with the schema that it declares for one step down replaced. */
export function changeChild(node: JsonObject, step: FieldPath[number], change: (child: Schema) => Schema): JsonObject {
  if (typeof step === "string") {
    if (!isObject(node.properties) || own(node.properties, step) === undefined) return node;
    return mapSubschemas(node, (child, keyword, key) =>
      keyword === "properties" && key === step ? change(child) : child,
    );
  }
  const keywords = step === ITEMS ? ["items", "prefixItems"] : ["additionalProperties", "patternProperties"];
  const untyped = step === ITEMS && node.items === undefined && [node.type].flat().includes("array");
  return mapSubschemas(untyped ? { ...node, items: true } : node, (child, keyword) =>
    keywords.includes(keyword) ? change(child) : child,
  );
}

function opened(root: JsonObject, schema: JsonObject | true): JsonObject {
  if (schema === true) return {};
  const { $ref, oneOf, ...node } = schema;
  const more: Schema[] = typeof $ref === "string" ? [resolveRef(root, $ref)] : [];
  if (oneOf !== undefined && node.anyOf !== undefined) more.push({ anyOf: oneOf });
  else if (oneOf !== undefined) node.anyOf = oneOf;
  return more.length === 0 ? node : { ...node, allOf: [...listed(node.allOf), ...more] };
}
