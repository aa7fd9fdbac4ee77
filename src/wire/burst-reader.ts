import { LineReader, NEWLINE } from "./line-reader.ts";

const BURST_LINES = 40;
const SHORTEST_MESSAGE = 32;

/** Takes a burst of lines in halves. What comes of the first is sent on ahead, so that the next process works meanwhile. */
export class BurstReader extends LineReader {
  #rest: Buffer | undefined;

  override push(chunk: Buffer): void {
    this.#catchUp();
    const half = isBurst(chunk) ? chunk.indexOf(NEWLINE, chunk.length >> 1) + 1 : 0;
    if (half === 0) {
      super.push(chunk);
      return;
    }
    this.#rest = chunk.subarray(half);
    setImmediate(() => this.#catchUp());
    super.push(chunk.subarray(0, half));
  }

  override end(): void {
    this.#catchUp();
    super.end();
  }

  #catchUp(): void {
    const rest = this.#rest;
    this.#rest = undefined;
    if (rest) super.push(rest);
  }
}

/** Judged by the length of the first line. */
function isBurst(chunk: Buffer): boolean {
  return chunk.length > BURST_LINES * SHORTEST_MESSAGE && chunk.indexOf(NEWLINE) * BURST_LINES < chunk.length;
}
