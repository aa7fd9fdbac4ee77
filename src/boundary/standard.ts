import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { $ZodType, $ZodTypes } from "zod/v4/core";
import { isObject, own } from "../schema/json.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";

/** A schema from zod, ArkType, Valibot or any library that can both check a value and describe itself. */
export type LibrarySchema<Value = unknown> = StandardSchemaV1<unknown, Value> & StandardJSONSchemaV1<unknown, Value>;

const target = "draft-2020-12";

export function isLibrarySchema(input: unknown): input is LibrarySchema {
  // zod's own JSON Schemas carry a hidden `~standard`, and ArkType's types are functions.
  return input instanceof Object && "~standard" in input;
}

/** The JSON Schema of what a library's schema takes. Refinements leave no trace in it, and a transform is refused. */
export function jsonSchemaOf(schema: LibrarySchema): unknown {
  const { vendor, jsonSchema } = schema["~standard"];
  if (!jsonSchema) {
    const remedy =
      vendor === "valibot"
        ? "Wrap it in toStandardJsonSchema from @valibot/to-json-schema."
        : "Use a version of the library that supports Standard JSON Schema, such as zod 4.2 or later (not zod/mini).";
    throw new SetupError(`This ${vendor} schema cannot describe itself as JSON Schema. ${remedy}`);
  }
  try {
    const libraryOptions = own(LIBRARY_OPTIONS, vendor) ?? {};
    // Valibot's input side stops short of a transform, and ArkType's leaves it out.
    if (vendor === "valibot") jsonSchema.output({ target, libraryOptions });
    if (vendor === "arktype" && "json" in schema && hasMorph(schema.json)) throw transform();
    return jsonSchema.input({ target, libraryOptions });
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `The schema is not plain JSON: ${messageOf(error)}. Take a string or a number, and convert it in run.`,
    );
  }
}

function transform(): SetupError {
  return new SetupError("The schema has a transform, but a call runs as it was sent. Convert the value in run.");
}

/** ArkType's own morphs from string to string, such as `string.trim`, are refused call by call instead. */
function hasMorph(node: unknown): boolean {
  if (!isObject(node)) return Array.isArray(node) && node.some(hasMorph);
  const runsCode =
    Array.isArray(node.morphs) && node.morphs.some((step) => typeof step === "string" && step.startsWith("$ark."));
  const staysText = isObject(node.declaredOut) && node.declaredOut.domain === "string";
  return (runsCode && !staysText) || Object.values(node).some(hasMorph);
}

const VALIBOT_TRANSFORM =
  /transform|^parse_|^stringify_|^to_(bigint|boolean|date|number|string)$|^(map|reduce|find)_item/;

const LIBRARY_OPTIONS: Record<string, Record<string, unknown>> = {
  zod: {
    override({ zodSchema }: { zodSchema: $ZodTypes }): void {
      const { def } = zodSchema._zod;
      const transforms = (side: $ZodType): boolean => side._zod.def.type === "transform";
      if (def.type === "pipe" && (def.transform || transforms(def.in) || transforms(def.out))) throw transform();
    },
  },
  valibot: {
    overrideAction({ valibotAction, jsonSchema }: { valibotAction: { type: string }; jsonSchema: unknown }): unknown {
      if (VALIBOT_TRANSFORM.test(valibotAction.type)) throw transform();
      return jsonSchema;
    },
  },
  arktype: { fallback: { predicate: ({ base }: { base: unknown }) => base } },
};
