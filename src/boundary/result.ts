import { writeJson } from "../schema/exact.ts";
import type { JsonObject } from "../schema/json.ts";

/**
 * A result in MCP's own shape. Upstream tools give one, and any tool may return one to send images or several parts.
 *
 * @example
 * run: async () => new McpResult([{ type: "image", mimeType: "image/png", data: await chart() }])
 */
export class McpResult {
  readonly content: JsonObject[];
  readonly structuredContent?: unknown;

  constructor(content: JsonObject[], structuredContent?: unknown) {
    this.content = content;
    this.structuredContent = structuredContent;
  }
}

/** A tool's value as the text that a model reads. */
export function resultText(value: unknown): string {
  if (typeof value === "string") return value;
  if (!(value instanceof McpResult)) return value === undefined ? "" : writeJson(value);
  if (value.content.length === 0) return resultText(value.structuredContent);
  return value.content
    .map((part) => (part.type === "text" && typeof part.text === "string" ? part.text : writeJson(part)))
    .join("\n");
}
