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
