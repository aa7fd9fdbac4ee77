import { Chain, digestWith } from "./chain.ts";
import { encode, encodeEdge, now } from "./encode.ts";
import type { Entry, Log } from "./entry.ts";
import type { AuditRecord } from "./record.ts";

/** Hands each line over at once and in order, without waiting for the one before. */
class StreamLog implements Log {
  readonly #chain: Chain;
  readonly #take: (line: string) => unknown;
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(key: string | undefined, take: (line: string) => unknown) {
    this.#chain = new Chain(digestWith(key));
    this.#take = take;
  }

  write(entry: Entry): Promise<void> {
    return this.send(encode(entry, now()));
  }

  writeSoon(entry: Entry): void {
    this.write(entry).catch(() => {});
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }

  protected async send(members: string): Promise<void> {
    const result = this.#take(this.#chain.add(members));
    if (result === undefined) return;
    const taken = Promise.resolve(result);
    this.#unfinished.add(taken);
    await taken.finally(() => this.#unfinished.delete(taken));
  }
}

export function callbackLog(callback: (record: AuditRecord) => void | Promise<void>): Log {
  return new StreamLog(undefined, (line) => callback(JSON.parse(line)));
}

function print(line: string): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(line, (error) => (error ? reject(error) : resolve())));
}

// A reader that has gone fails the write, and so the call. Unheard, it would end the process as well.
const leaveToTheWrite = (): void => {};

/** Prints what would be one file, from its opening record to its closing one. */
export class StdoutLog extends StreamLog {
  readonly #keyed: boolean;
  #state: "new" | "open" | "closed" = "new";

  constructor(key: string | undefined) {
    super(key, print);
    this.#keyed = key !== undefined;
  }

  override write(entry: Entry): Promise<void> {
    if (this.#state === "new") {
      this.#state = "open";
      process.stdout.off("error", leaveToTheWrite).on("error", leaveToTheWrite);
      this.send(encodeEdge({ time: now(), type: "open", keyed: this.#keyed, pid: process.pid })).catch(() => {});
    }
    return super.write(entry);
  }

  override close(): Promise<void> {
    if (this.#state === "open") {
      this.#state = "closed";
      this.send(encodeEdge({ time: now(), type: "close" })).catch(() => {});
    }
    return super.close();
  }
}
