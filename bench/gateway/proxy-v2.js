// A proxy on the official SDK v2. It checks and logs nothing.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const info = { name: "proxy", version: "1.0.0" };
const client = new Client(info);
await client.connect(new StdioClientTransport({ command: process.execPath, args: [process.argv[2]] }));

const server = new Server(info, { capabilities: { tools: {} } });
server.setRequestHandler("tools/list", () => client.listTools());
server.setRequestHandler("tools/call", ({ params }) => client.callTool(params));
await server.connect(new StdioServerTransport());
process.stdin.on("end", () => client.close());
