import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { agentOf } from "../agent.ts";
import { Unanswered } from "./transport.ts";

export const USUAL_HEADERS = { "user-agent": "toolbound", "accept-encoding": "gzip, deflate, br" };

/** The connections to one server. */
export function openAgent(): Dispatcher {
  return agentOf((cause) => new Unanswered("could not be reached", "no", { cause, unreachable: true }));
}

/** A response's bytes after decompression, which goes no further than they are read. */
export function bytesOf({ headers, body }: Dispatcher.ResponseData): Readable {
  const encoding = String(headers["content-encoding"] ?? "identity").toLowerCase();
  if (encoding === "identity") return body;
  return pipeline(body, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}
