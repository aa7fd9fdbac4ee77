import { SetupError } from "../schema/setup-error.ts";
import { folderOf } from "./folder.ts";
import { MemoryStore } from "./memory.ts";
import { SqliteStore } from "./sqlite.ts";
import type { Store } from "./store.ts";

/** The store that `state` names. Redis keeps its own time, and does not follow `now`. */
export function openStore(state: string, now?: () => number): Store {
  if (state === "memory") return new MemoryStore(now);
  if (folderOf(state)) return new SqliteStore(state, now);
  throw new SetupError('This version cannot keep its state in Redis. Set state to a folder, or to "memory".', [
    "state",
  ]);
}
