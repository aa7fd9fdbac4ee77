import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { answerFor, argumentsFor, NAME } from "../gateway/order.js";
import { LARGE, largeText } from "./large.js";

const VERSION = "2025-11-25";

/** Opens a session with the server that is starting on `port`, as a host would. Every answer to a call is checked. */
export async function connect(port, token) {
  const pool = new Pool(`http://127.0.0.1:${port}`, { connections: 256 });
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  // The pool's lowest level, so that the client takes as little of the machine as it can.
  const post = (message) =>
    new Promise((resolve, reject) => {
      const chunks = [];
      const body = JSON.stringify({ jsonrpc: "2.0", ...message });
      pool.dispatch(
        { path: "/mcp", method: "POST", headers, body },
        {
          onRequestStart() {},
          onResponseStart(_control, _status, { "mcp-session-id": session }) {
            if (session) headers["mcp-session-id"] = session;
          },
          onResponseData: (_control, chunk) => chunks.push(chunk),
          onResponseEnd: () => resolve(chunks),
          onResponseError: (_control, error) => reject(error),
        },
      );
    });

  let lastId = 0;
  const call = (name, args) => post({ id: ++lastId, method: "tools/call", params: { name, arguments: args } });
  function check(chunks, expected) {
    const body = Buffer.concat(chunks).toString();
    const { result } = JSON.parse(body.slice(body.indexOf("{")));
    if (result?.content[0].text !== expected) throw new Error(`Wrong answer: ${body.slice(0, 500)}`);
  }

  const params = { protocolVersion: VERSION, capabilities: {}, clientInfo: { name: "bench", version: "1.0.0" } };
  for (let tries = 0; ; tries++) {
    try {
      await post({ id: 0, method: "initialize", params });
      break;
    } catch (error) {
      if (error.code !== "ECONNREFUSED" || tries === 600) throw error;
      await sleep(50);
    }
  }
  headers["mcp-protocol-version"] = VERSION;
  await post({ method: "notifications/initialized" });

  return {
    /** Calls a second, with `width` in flight for `ms`. */
    async rate(width, ms) {
      const [started, first] = [performance.now(), lastId];
      const lane = async () => {
        while (performance.now() - started < ms) {
          const args = argumentsFor(lastId);
          check(await call(NAME, args), answerFor(args));
        }
      };
      await Promise.all(Array.from({ length: width }, lane));
      return (lastId - first) / ((performance.now() - started) / 1000);
    },
    /** Milliseconds until the last byte of the large result. */
    async large() {
      const started = performance.now();
      const chunks = await call(LARGE, {});
      const ms = performance.now() - started;
      check(chunks, largeText());
      return ms;
    },
    close: () => pool.destroy(),
  };
}
