import { folderOf } from "./folder.ts";
import { MemoryStore } from "./memory.ts";
import { RedisStore } from "./redis.ts";
import { RedisServer } from "./redis-server.ts";
import { SqliteStore } from "./sqlite.ts";
import type { Store } from "./store.ts";

/** The store that `state` names. Redis keeps its own time, and does not follow `now`. */
export function openStore(state: string, now?: () => number): Store {
  if (state === "memory") return new MemoryStore(now);
  return folderOf(state) ? new SqliteStore(state, now) : new RedisStore(new RedisServer(state));
}
