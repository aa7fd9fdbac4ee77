import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";

export const said = (words) => ({ content: [{ type: "text", text: words }] });
const NONE = { type: "object", properties: {} };

/** A loopback server for the current test. `before`, when set, may answer a request in place of `handle`. */
export async function listening(handle) {
  const site = { requests: [], before: undefined };
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body = raw.startsWith("{") ? JSON.parse(raw) : undefined;
    const seen = { verb: request.method, path: request.url, headers: request.headers, raw, ...body };
    site.requests.push(seen);
    if (!site.before?.(seen, response)) await handle(request, response, body, seen);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return Object.assign(site, {
    url: `http://127.0.0.1:${port}/mcp`,
    stop,
    resume: () => once(server.listen(port, "127.0.0.1"), "listening"),
    drop: () => server.closeAllConnections(),
    sent: (method) => site.requests.filter((request) => request.method === method),
    /** Has `answer` take every tools/call. */
    onCall(answer) {
      site.before = answer && ((seen, response) => seen.method === "tools/call" && (answer(seen, response) ?? true));
    },
  });
}

function toolsFor(state) {
  const tool = (run, inputSchema = NONE) => ({ run, inputSchema });
  return {
    echo: tool((args) => said(JSON.stringify(args)), { type: "object", properties: { word: { type: "string" } } }),
    write: tool(() => said(`write ${++state.writes}`)),
    steps: tool(async (_args, { notify, progressToken }) => {
      for (const progress of [1, 2])
        await notify({ method: "notifications/progress", params: { progressToken, progress } });
      return said("done");
    }),
    wait: tool(async (_args, { signal }) => {
      state.waiting++;
      await once(signal, "abort");
      state.cancelled++;
      return said("cancelled");
    }),
  };
}

/** The SDK v1's server with sessions, each tied to the credentials' user as the specification advises. */
export async function legacyServer({ json = false, resumable = false, userOf = () => "" } = {}) {
  const sessions = new Map();
  const site = await listening(async (request, response, body) => {
    const [id, user] = [request.headers["mcp-session-id"], userOf(request.headers)];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (id && sessions.get(id).user !== user) return response.writeHead(403).end();
    await (sessions.get(id) ?? (await open(user))).transport.handleRequest(request, response, body);
  });
  async function open(user) {
    const capabilities = { tools: { listChanged: true }, resources: {} };
    const server = new ServerV1({ name: "v1", version: "1" }, { capabilities });
    server.setRequestHandler(types.ListToolsRequestSchema, () => ({
      tools: Object.entries(site.tools).map(([name, { inputSchema }]) => ({ name, description: name, inputSchema })),
    }));
    server.setRequestHandler(types.CallToolRequestSchema, ({ params }, extra) =>
      site.tools[params.name].run(params.arguments, { ...extra, ...params._meta, notify: extra.sendNotification }),
    );
    server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => ({
      contents: [{ uri, text: user }],
    }));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: json,
      ...(resumable && { eventStore: new InMemoryEventStore(), retryInterval: 60 }),
      onsessioninitialized: (id) => sessions.set(id, { server, transport, user }),
      onsessionclosed: (id) => sessions.delete(id),
    });
    await server.connect(transport);
    return { transport };
  }
  const announce = () => Promise.all([...sessions.values()].map(({ server }) => server.sendToolListChanged()));
  return Object.assign(site, { sessions, announce, tools: toolsFor(site), writes: 0, waiting: 0, cancelled: 0 });
}

/** The SDK v2's server. With `legacy: "stateless"` it speaks both eras. */
export async function modernServer({ legacy = "reject" } = {}) {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: "v2", version: "1" });
      for (const [name, { run, inputSchema }] of Object.entries(site.tools)) {
        server.registerTool(name, { description: name, inputSchema: fromJsonSchema(inputSchema) }, (args, { mcpReq }) =>
          run(args, { ...mcpReq, ...mcpReq._meta }),
        );
      }
      return server;
    },
    { legacy },
  );
  onTestFinished(() => handler.close());
  const serve = toNodeHandler(handler);
  const site = await listening((request, response, body) => serve(request, response, body));
  const announce = () => handler.notify.toolsChanged();
  return Object.assign(site, { announce, tools: toolsFor(site), writes: 0, waiting: 0, cancelled: 0 });
}
