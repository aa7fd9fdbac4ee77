// What screening a 10 MB result costs, beside a 1 MB one of the same kind. It should be at most 12 times as much.
import { createBoundary, defineTool } from "../dist/index.js";
import { interleave } from "./measure.js";

const SECRET = "token-0123456789abcdef";
const LINE = "Order 1042 for Zoë left the warehouse on Tuesday, and should arrive within two days.\n";

// Both come out of JSON.parse, as an upstream's result does.
function text(bytes, extra = "") {
  const piece = LINE.repeat(10) + extra;
  return JSON.parse(JSON.stringify(piece.repeat(bytes / Buffer.byteLength(piece))));
}

function rows(bytes, extra = "") {
  const row = (id) => ({ id: 1_000_000 + id, state: "paid", tags: ["a", "b"], note: LINE + (id % 10 ? "" : extra) });
  const length = bytes / Buffer.byteLength(JSON.stringify(row(1)));
  return JSON.parse(JSON.stringify(Array.from({ length }, (_, id) => row(id))));
}

const WORK = {
  text: { make: text },
  "text with hidden characters": { make: (bytes) => text(bytes, "\u202e"), gone: "\u202e" },
  "text with a secret": { make: (bytes) => text(bytes, SECRET), gone: SECRET },
  rows: { make: rows },
  "rows with keep": { make: rows, output: { keep: ["[].id", "[].state"] }, gone: "warehouse" },
  "rows with a secret": { make: (bytes) => rows(bytes, SECRET), gone: SECRET },
};

/** A way to time one call whose tool returns about `megabytes`. Each sample screens 10 MB in all. */
async function timer({ make, output, gone }, megabytes) {
  const result = make(megabytes * 1e6);
  const secrets = gone === SECRET ? { token: () => SECRET } : {};
  const declared = { name: "t", description: "A large result.", effect: "read", input: { type: "object" } };
  const tool = defineTool({ ...declared, output, secrets: Object.keys(secrets), run: () => result });
  const chat = createBoundary({ tools: [tool], secrets, state: "memory" }).conversation();
  const first = await chat.call("t");
  if (!first.ok || (gone && JSON.stringify(first.value).includes(gone)))
    throw new Error("The result was not screened.");
  const calls = 10 / megabytes;
  return async () => {
    const start = performance.now();
    for (let call = 0; call < calls; call++) await chat.call("t");
    return (performance.now() - start) / calls;
  };
}

export default async function screen() {
  const table = [];
  for (const [name, work] of Object.entries(WORK)) {
    const times = await interleave({ ours: await timer(work, 10), peer: await timer(work, 1) }, 15);
    const row = { ours: times.ours / 10, peer: times.peer, peerName: "itself on 1 MB", unit: "ms/MB", target: 0.84 };
    table.push({ work: `Screen 10 MB: ${name}`, ...row });
  }
  return table;
}
