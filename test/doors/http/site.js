import { request } from "node:http";
import { text } from "node:stream/consumers";
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { createBoundary, defineTool } from "../../../src/index.ts";
import { serveHttp } from "../../../src/mcp.ts";

export const MODERN = "2026-07-28";
export const FLAVOURS = { v1: undefined, "v2 legacy": "legacy", "v2 modern": { pin: MODERN } };
export const TEAM = { tokens: { ann: { token: "token-of-ann" }, bob: { token: "token-of-bob" } } };
export const as = (name) => ({ authorization: `Bearer token-of-${name}` });

export const tool = (name, more) =>
  defineTool({
    name,
    description: "",
    effect: "read",
    input: { type: "object" },
    output: { trusted: true },
    run: (_args, { principal }) => principal,
    ...more,
  });

/** A tool whose calls last until `finish()`. `signals` has one for each that has started. */
export function waiting(name = "wait") {
  const signals = [];
  let finish;
  const finished = new Promise((resolve) => (finish = () => resolve("finished")));
  onTestFinished(finish);
  return { signals, finish, tool: tool(name, { run: (_args, { signal }) => signals.push(signal) && finished }) };
}

/** A listening boundary. `post` speaks to it as ann, in the legacy era unless the message and headers say otherwise. */
export async function site(tools, options = {}, boundaryOptions = {}) {
  const records = [];
  const audit = (record) => void records.push(record);
  const boundary = createBoundary({ tools, state: "memory", audit, ...boundaryOptions });
  onTestFinished(() => boundary.close());
  const server = await serveHttp(boundary, { port: 0, auth: TEAM, ...options });
  onTestFinished(() => void server.close());
  return { ...server, ...speaking(server.url), boundary, records };
}

export function speaking(url) {
  const open = (message, headers, { method = "POST", path = "/mcp", ...more } = {}) =>
    new Promise((resolve, reject) => {
      const all = Object.entries({ "content-type": "application/json", ...as("ann"), ...headers });
      const options = { method, headers: Object.fromEntries(all.filter(([, value]) => value !== undefined)), ...more };
      const body = message?.constructor === Object ? JSON.stringify({ jsonrpc: "2.0", ...message }) : message;
      request(new URL(path, url), options, resolve).on("error", reject).end(body);
    });
  async function post(...args) {
    const response = await open(...args);
    const body = await text(response);
    const json = response.headers["content-type"] === "application/json" ? JSON.parse(body) : {};
    return { ...json, status: response.statusCode, headers: response.headers, body };
  }
  async function call(name, headers, params) {
    const { result, error } = await post(calling(name, params), headers);
    return result ? JSON.parse(result.content[0].text) : error;
  }
  async function session(headers, capabilities = {}) {
    const answer = await post({ id: 0, method: "initialize", params: { capabilities } }, headers);
    return { ...headers, "mcp-session-id": answer.headers["mcp-session-id"] };
  }
  return { open, post, call, session };
}

export const calling = (name, params) => ({ id: 1, method: "tools/call", params: { name, ...params } });

/** The message and headers of a request in the modern era. */
export function modern(method, params = {}, version = MODERN) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return [
    { id: 1, method, params: { ...params, _meta } },
    { "mcp-protocol-version": version, "mcp-method": method, "mcp-name": params.name },
  ];
}

/** An official client, as ann. With `answer`, it can be asked. */
export async function connect(flavour, url, { answer, onChanged = () => {}, fetch } = {}) {
  const v1 = flavour === "v1";
  const client = new (v1 ? ClientV1 : ClientV2)(
    { name: "test", version: "1.0.0" },
    {
      capabilities: answer ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: FLAVOURS[flavour] },
      listChanged: { tools: { onChanged } },
    },
  );
  if (answer) client.setRequestHandler(v1 ? ElicitRequestSchema : "elicitation/create", answer);
  onTestFinished(() => client.close());
  await client.connect(
    new (v1 ? TransportV1 : TransportV2)(new URL(url), { requestInit: { headers: as("ann") }, fetch }),
  );
  return { client, call: (name, more) => client.callTool({ name }, ...(v1 ? [undefined, more] : [more])) };
}
