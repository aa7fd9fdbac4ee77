import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { MAX_LINE_BYTES } from "../../wire/line-reader.ts";
import { TooLarge } from "./connection.ts";

/** Where an event stream can be taken up again, and after how long. */
export interface Position {
  id?: string;
  retryMs?: number;
}

const tooLarge = (): TooLarge => new TooLarge("gave an answer that is too large");

/** A whole body that is no longer than a message may be. */
export async function readText(bytes: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > MAX_LINE_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks, size));
}

/** Gives each message of an event stream as the text that came, and keeps `position` up to date. */
export async function readEvents(
  bytes: Readable,
  position: Position,
  onMessage: (text: string) => void,
): Promise<void> {
  const parser = createParser({
    maxBufferSize: MAX_LINE_BYTES,
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw tooLarge();
    },
    onRetry(ms) {
      position.retryMs = ms;
    },
    onEvent({ id, event, data }) {
      if (Buffer.byteLength(data) > MAX_LINE_BYTES) throw tooLarge();
      if (id) position.id = id;
      if (data.trim() !== "" && (event || "message") === "message") onMessage(data);
    },
  });
  const decoder = new TextDecoder();
  for await (const chunk of bytes) parser.feed(decoder.decode(chunk, { stream: true }));
}
