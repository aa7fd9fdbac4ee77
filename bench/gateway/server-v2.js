// The tool on the official SDK v2. It checks with zod and logs nothing.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { answerFor, DESCRIPTION, NAME } from "./order.js";
import { input } from "./zod-input.js";

const server = new McpServer({ name: "server", version: "1.0.0" });
server.registerTool(NAME, { description: DESCRIPTION, inputSchema: input }, (args) => ({
  content: [{ type: "text", text: answerFor(args) }],
}));
await server.connect(new StdioServerTransport());
