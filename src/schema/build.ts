import type { Json, JsonObject } from "./json.ts";

// Shorthand for the JSON Schemas that describe our own declarations.

export const about = (description: string, schema: JsonObject): JsonObject => ({ description, ...schema });
export const text = (description: string): JsonObject => about(description, { type: "string", minLength: 1 });
export const duration = (description: string, example: string): JsonObject => ({
  ...text(`${description}, as in ${example}.`),
  examples: [example],
});
export const flag = (description: string): JsonObject => about(description, { type: "boolean" });
export const count = (description: string, minimum = 0): JsonObject => about(description, { type: "integer", minimum });
export const list = (description: string, items: JsonObject): JsonObject =>
  about(description, { type: "array", items });
export const texts = (description: string): JsonObject => list(description, { type: "string" });
export const either = (description: string, ...anyOf: JsonObject[]): JsonObject => about(description, { anyOf });

export function map(description: string, values: Json): JsonObject {
  return about(description, { type: "object", additionalProperties: values });
}

export function record(properties: JsonObject, required: string[] = []): JsonObject {
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}
