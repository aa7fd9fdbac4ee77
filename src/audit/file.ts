import { closeSync, fstatSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Chain, type Digest } from "./chain.ts";

/** One file of the log. An append lands whole, or leaves the file and its chain as they were. */
export class LogFile {
  readonly name: string;
  readonly created = Date.now();
  readonly #chain: Chain;
  readonly #fd: number;
  #size = 0;
  #torn = false;

  constructor(folder: string, name: string, digest: Digest) {
    this.name = name;
    this.#chain = new Chain(digest);
    this.#fd = openSync(join(folder, name), "ax", 0o600);
  }

  get size(): number {
    return this.#size;
  }

  get hash(): string {
    return this.#chain.hash;
  }

  isRemoved(): boolean {
    return fstatSync(this.#fd).nlink === 0;
  }

  append(records: readonly { readonly members: string }[]): void {
    if (this.#torn) this.#mend();
    const chain = this.#chain;
    const { seq, hash } = chain;
    try {
      let text = "";
      for (const { members } of records) text += chain.add(members);
      const bytes = Buffer.byteLength(text);
      if (writeSync(this.#fd, text, null, bytes === text.length ? "latin1" : "utf8") !== bytes)
        throw new Error("only a part was written; the disk may be full");
      this.#size += bytes;
    } catch (error) {
      chain.seq = seq;
      chain.hash = hash;
      this.#torn = true;
      this.#mend();
      throw error;
    }
  }

  release(): void {
    closeSync(this.#fd);
  }

  #mend(): void {
    ftruncateSync(this.#fd, this.#size);
    this.#torn = false;
  }
}
