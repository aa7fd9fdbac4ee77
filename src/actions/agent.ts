import type { LookupFunction } from "node:net";
import { Agent, buildConnector, type Dispatcher } from "undici";

/**
 * A pool of HTTP connections. Unlike `fetch`, which repeats a request after a 421, it sends nothing twice. `notSent`
 * gives the error of a request that found no connection, and so certainly did not run.
 */
export function agentOf(notSent: (cause: Error) => Error, lookup?: LookupFunction): Dispatcher {
  const connect = buildConnector({ lookup });
  return new Agent({
    // A call has its own time limit, and a subscription has none.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (options, done) =>
      connect(options, (error, socket) => (error ? done(notSent(error), null) : done(null, socket))),
  });
}
