import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { Agent, buildConnector, type Dispatcher } from "undici";
import { Unanswered } from "./transport.ts";

export const USUAL_HEADERS = { "user-agent": "toolbound", "accept-encoding": "gzip, deflate, br" };

/** The connections to one server. Unlike `fetch`, which repeats a request after a 421, it sends nothing twice. */
export function openAgent(): Dispatcher {
  const connect = buildConnector({});
  const notSent = (cause: Error): Error => new Unanswered("could not be reached", "no", { cause, unreachable: true });
  return new Agent({
    // A call has its own time limit, and a subscription has none.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (options, done) =>
      connect(options, (error, socket) => (error ? done(notSent(error), null) : done(null, socket))),
  });
}

/** A response's bytes after decompression, which goes no further than they are read. */
export function bytesOf({ headers, body }: Dispatcher.ResponseData): Readable {
  const encoding = String(headers["content-encoding"] ?? "identity").toLowerCase();
  if (encoding === "identity") return body;
  return pipeline(body, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}
