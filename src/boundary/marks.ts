import { setTimeout as sleep } from "node:timers/promises";
import type { Place, Store } from "../store/store.ts";
import { Recent } from "./recent.ts";

/** How long one look at the store vouches that a conversation is marked. Forgetting waits it out. */
const LEASE_MS = 100;
const MOST_LEASES = 10_000;

interface Lease {
  readonly until: number;
  /** Until the store has answered. */
  storing: Promise<void> | undefined;
}

/** Marks conversations, without a visit to the store for each result. */
export class Marks {
  readonly store: Store;
  readonly #leases = new Recent<Lease>(MOST_LEASES);

  constructor(store: Store) {
    this.store = store;
  }

  /** Gives nothing to wait for when the mark is known to be stored. `key` names the place. */
  mark(place: Place, key: string, source: string): Promise<void> | undefined {
    const now = performance.now();
    const held = this.#leases.get(key);
    if (held && now < held.until) return held.storing;
    const lease: Lease = { until: now + LEASE_MS, storing: undefined };
    lease.storing = this.store.mark(place, source).then(
      () => {
        lease.storing = undefined;
      },
      (error: unknown) => {
        this.#leases.delete(key);
        throw error;
      },
    );
    this.#leases.set(key, lease);
    return lease.storing;
  }

  /** Once this resolves, any further untrusted output marks the conversation anew, in every process. */
  async forget(principal: string, conversation?: string): Promise<number> {
    const marks = await this.store.forget(principal, conversation);
    if (conversation === undefined) this.#leases.clear();
    else this.#leases.delete(placeKey({ principal, conversation }));
    if (this.store.shared) await sleep(LEASE_MS + 10);
    return marks;
  }
}

export function placeKey({ principal, conversation }: Place): string {
  return JSON.stringify([principal, conversation]);
}
