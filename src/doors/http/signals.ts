import { onShutdown } from "../../wire/shutdown.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const drains = new Set<() => Promise<void>>();
let giveBack: (() => void) | undefined;
let draining = false;

/**
 * Runs `drain` when a signal asks the process to end, and only then the duties of `onShutdown`, which end the upstreams
 * that calls in flight still need. Returns a function that withdraws it.
 */
export function beforeShutdown(drain: () => Promise<void>): () => void {
  giveBack ??= takeSignals();
  drains.add(drain);
  return () => {
    if (!drains.delete(drain) || drains.size > 0) return;
    giveBack?.();
    giveBack = undefined;
  };
}

/** Listeners cannot wait for each other, so ours stands in for that of `onShutdown`. */
function takeSignals(): () => void {
  // While it has a duty, it adds no listener anew.
  const withdraw = onShutdown(async () => {});
  const usual = process.listeners("SIGTERM").find(({ name }) => name === "shutDown") ?? (() => {});
  for (const signal of SIGNALS) process.prependListener(signal, drainFirst).off(signal, usual);
  return () => {
    for (const signal of SIGNALS) process.prependListener(signal, usual).off(signal, drainFirst);
    withdraw();
  };
}

async function drainFirst(signal: NodeJS.Signals): Promise<void> {
  // A launcher such as npx passes on a signal that its child has had already.
  if (draining) return;
  draining = true;
  const hostDecides = process.listenerCount(signal) > 1;
  await Promise.allSettled([...drains].map((drain) => drain()));
  draining = false;
  if (!hostDecides) process.kill(process.pid, process.platform === "win32" ? "SIGTERM" : signal);
}
