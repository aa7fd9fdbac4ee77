import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { openPolicy } from "../policy/setup.js";

/** A policy with one tool `t`. `call` gives its value, or its rejection. */
export async function local(rules, files = {}) {
  const tool = { effect: "read", description: "A tool.", afterUntrusted: "allow", ...rules };
  const policy = {
    version: 1,
    principal: { id: "ann" },
    state: "memory",
    secrets: { key: { file: "key.txt" } },
    tools: { t: tool },
  };
  const opened = await openPolicy(JSON.stringify(policy, null, 1), { "key.txt": KEY, ...files });
  const call = async (args = {}, options = undefined) => {
    const outcome = await opened.chat.call("t", args, options);
    return outcome.ok ? outcome.value : outcome.rejection;
  };
  return { ...opened, call };
}

export const KEY = "open-sesame-12345";

/** A loopback server for the current test, which notes each request. */
export async function serve(answer = (_, response) => response.end("ok")) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { seen, port, origin: `http://127.0.0.1:${port}` };
}
