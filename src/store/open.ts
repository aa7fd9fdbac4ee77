import { MemoryStore } from "./memory.ts";
import type { Store } from "./store.ts";

export function openStore(_state: string, now?: () => number): Store {
  return new MemoryStore(now);
}
