// node server-v2.js PORT handler|session: the tool on the official SDK v2, which checks with zod and logs nothing.
// Its handler makes a server for each request. One server kept for one legacy session is the least that it can cost.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { answerFor, DESCRIPTION, NAME } from "../gateway/order.js";
import { input } from "../gateway/zod-input.js";

function build() {
  const server = new McpServer({ name: "server", version: "1.0.0" });
  server.registerTool(NAME, { description: DESCRIPTION, inputSchema: input }, (args) => ({
    content: [{ type: "text", text: answerFor(args) }],
  }));
  return server;
}

async function oneSession() {
  const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, enableJsonResponse: true });
  await build().connect(transport);
  return (request, response) => transport.handleRequest(request, response);
}

const [port, mode] = process.argv.slice(2);
createServer(mode === "session" ? await oneSession() : toNodeHandler(createMcpHandler(build))).listen(Number(port));
