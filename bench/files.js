// The tail of a large log beside that of a small one, each through a policy's file tool.
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createBoundary } from "../dist/index.js";
import { loadPolicy } from "../dist/policy/index.js";
import { interleave } from "./measure.js";

const CALLS = 500;
const LINE = `${"GET /orders 200".padEnd(99)}\n`;
const POLICY = `version: 1
tools:
  tail_log:
    effect: read
    description: The end of a log.
    input: { filename: { kind: path, under: ./logs, ext: .log } }
    file: { tail: "{{filename}}", lines: 10 }
`;

export default async function files() {
  const folder = mkdtempSync(join(tmpdir(), "toolbound-bench-"));
  let boundary;
  try {
    mkdirSync(join(folder, "logs"));
    writeFileSync(join(folder, "logs/small.log"), LINE.repeat(20));
    for (let part = 0; part < 200; part++) appendFileSync(join(folder, "logs/large.log"), LINE.repeat(10_000));
    writeFileSync(join(folder, "toolbound.yaml"), POLICY);
    const options = await loadPolicy(join(folder, "toolbound.yaml"));
    boundary = createBoundary(options);
    const chat = boundary.conversation({ principal: options.principal });
    const timing = (filename) => async () => {
      const started = performance.now();
      for (let call = 0; call < CALLS; call++) {
        const outcome = await chat.call("tail_log", { filename });
        if (outcome.value !== LINE.repeat(10)) throw new Error(`Wrong tail: ${JSON.stringify(outcome)}`);
      }
      return (performance.now() - started) / CALLS;
    };
    const { large, small } = await interleave({ large: timing("large.log"), small: timing("small.log") }, 7);
    return [
      { work: "Tail of a 200 MB log", ours: large, peer: small, peerName: "a 2 KB log", unit: "ms", target: 0.8 },
    ];
  } finally {
    await boundary?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
