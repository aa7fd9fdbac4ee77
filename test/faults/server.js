// An upstream whose tools each fail in one way. `act` is the write: it adds a line to ran.txt in the working folder.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { initialize, send, serve, text } from "../fixtures/raw-server.js";

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
let listings = 0;

async function flood(stream, count, make) {
  for (let n = 0; n < count; n++) if (!stream.write(make(n))) await once(stream, "drain");
  return text("flooded");
}

const FAULTS = {
  none: () => text("done"),
  hang() {},
  freeze() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  },
  "die mid-reply": (id) => void process.stdout.write(line({ id, result: text("done") }).slice(0, -9), process.exit),
  "answer twice": (id) =>
    void process.stdout.write(["done", "again"].map((word) => line({ id, result: text(word) })).join("")),
  "answer another id": (id) => send({ id: String(id), result: text("stray") }) && undefined,
  stdout: () => flood(process.stdout, 20_000, () => `${"noise ".repeat(1000)}\n`),
  stderr: () => flood(process.stderr, 20_000, () => `${"noise ".repeat(1000)}\n`),
  progress: (_id, progressToken) =>
    flood(process.stdout, 20_000, (progress) =>
      line({ method: "notifications/progress", params: { progressToken, progress, message: "busy ".repeat(1000) } }),
    ),
  changes: () => flood(process.stdout, 50_000, () => line({ method: "notifications/tools/list_changed" })),
  pings: () => flood(process.stdout, 50_000, (id) => line({ id, method: "ping" })),
};

let responses = 0;
const properties = { fault: { enum: Object.keys(FAULTS) }, text: { type: "string" } };
const tools = ["act", "counts"].map((name) => ({ name, inputSchema: { type: "object", properties } }));

serve(
  {
    initialize,
    "tools/list": () => ++listings && { tools },
    "tools/call"({ name, arguments: { fault = "none" }, _meta }, id) {
      if (name === "counts") return text({ listings, responses });
      appendFileSync("ran.txt", `${fault}\n`);
      return FAULTS[fault](id, _meta?.progressToken);
    },
  },
  ({ method }) => {
    if (method === undefined) responses++;
  },
);
