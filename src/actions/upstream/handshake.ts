import { isObject, type JsonObject } from "../../schema/json.ts";
import { cut } from "../../schema/visible.ts";
import {
  CODE,
  IDENTITY,
  LAST_LEGACY_VERSION,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  RpcError,
} from "../../wire/protocol.ts";
import type { Connection } from "./connection.ts";

const MAX_PAGES = 1000;
const MAX_ENTRIES = 50_000;

/**
 * Finds the server's era and opens the connection in it. `initialize` goes first: a modern server answers it with an
 * error and lives on, whereas a legacy one may ignore `server/discover` or die of it.
 */
export async function handshake(connection: Connection): Promise<void> {
  const hello = { protocolVersion: LAST_LEGACY_VERSION, capabilities: {}, clientInfo: IDENTITY };
  try {
    const { protocolVersion } = await connection.ask("initialize", hello);
    if (!LEGACY_VERSIONS.some((version) => version === protocolVersion)) throw unknownVersion(protocolVersion);
    connection.notify("initialized");
  } catch (refusal) {
    if (!(refusal instanceof RpcError)) throw refusal;
    await openModern(connection, refusal);
  }
}

async function openModern(connection: Connection, refusal: RpcError): Promise<void> {
  connection.meta = { [META.version]: MODERN_VERSION, [META.capabilities]: {}, [META.client]: IDENTITY };
  const { supportedVersions, capabilities } = await connection.ask("server/discover").catch((error: Error) => {
    throw new Error(
      `refused initialize (${cut(refusal.message, 200)}) and server/discover (${cut(error.message, 200)})`,
    );
  });
  if (!Array.isArray(supportedVersions) || !supportedVersions.includes(MODERN_VERSION)) {
    throw unknownVersion(supportedVersions);
  }
  if (isObject(capabilities) && isObject(capabilities.tools) && capabilities.tools.listChanged === true) {
    // This request is answered only when the server stops; if it is refused, the tools still work.
    connection.ask("subscriptions/listen", { notifications: { toolsListChanged: true } }).catch(() => {});
  }
}

function unknownVersion(offered: unknown): Error {
  const known = [MODERN_VERSION, ...LEGACY_VERSIONS].join(", ");
  return new Error(`speaks MCP ${cut(String(JSON.stringify(offered)), 100)}, and toolbound speaks ${known}`);
}

/** Every page of the server's tool definitions, as it gave them. */
export function listTools(connection: Connection): Promise<JsonObject[]> {
  return listAll(connection, "tools/list", "tools");
}

/** The entries under `key` in every page of a listing. A server that lacks the method has none. */
export async function listAll(connection: Connection, method: string, key: string): Promise<JsonObject[]> {
  const entries: JsonObject[] = [];
  let params: JsonObject = {};
  for (let pages = 0; pages < MAX_PAGES && entries.length <= MAX_ENTRIES; pages++) {
    const page = await connection.ask(method, params).catch((error: Error): JsonObject => {
      if (pages === 0 && error instanceof RpcError && error.code === CODE.unknownMethod) return { [key]: [] };
      throw error;
    });
    const listed = page[key];
    if (!Array.isArray(listed)) throw new Error(`answered ${method} without a list of ${key}`);
    for (const entry of listed) if (isObject(entry)) entries.push(entry);
    if (typeof page.nextCursor !== "string") return entries;
    params = { cursor: page.nextCursor };
  }
  throw new Error(`has a list that does not end within ${MAX_PAGES} pages and ${MAX_ENTRIES} ${key}`);
}
