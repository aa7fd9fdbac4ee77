import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A loopback HTTP server that lasts as long as the current test. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}
