import type { Connection, Waiter } from "./connection.ts";

/** Tells a server that hangs from one that is slow with a call. */
export class Silence {
  readonly #connection: Connection;
  readonly #patienceMs: number;
  #probe: { readonly at: number; readonly heard: number; readonly earlier: ReadonlySet<Waiter> } | undefined;

  constructor(connection: Connection, patienceMs: number) {
    this.#connection = connection;
    this.#patienceMs = patienceMs;
  }

  /** To be asked whenever a call is given up. The first time, it puts a question that any live server answers. */
  isFinal(): boolean {
    const connection = this.#connection;
    const probe = this.#probe;
    if (probe?.heard !== connection.heard) {
      this.#probe = { at: performance.now(), heard: connection.heard, earlier: new Set(connection.calls()) };
      // Not ping, which the modern era lacks and some legacy servers die of.
      connection.ask("tools/list").catch(() => {});
      return false;
    }
    // A server that does one thing at a time may be at work on a call that is still wanted.
    const busy = connection.calls().some((call) => probe.earlier.has(call));
    return !busy && performance.now() - probe.at >= this.#patienceMs;
  }
}
