const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CLEAN_UP_MS = 1500;

const duties = new Set<() => Promise<void>>();

/** Waits for `work`, but no longer than `ms`. Says whether it settled in time. */
export function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(settled, settled);
  });
}

/**
 * Runs `duty` when a signal asks the process to end. The signal then takes its usual course, unless the host has
 * a handler of its own. Returns a function that withdraws the duty.
 */
export function onShutdown(duty: () => Promise<void>): () => void {
  // First in line, so that a host's `once` handler is still there to be counted.
  if (duties.size === 0) for (const signal of SIGNALS) process.prependListener(signal, shutDown);
  duties.add(duty);
  return () => {
    if (duties.delete(duty) && duties.size === 0) for (const signal of SIGNALS) process.off(signal, shutDown);
  };
}

async function shutDown(signal: NodeJS.Signals): Promise<void> {
  const hostDecides = process.listenerCount(signal) > 1;
  await within(CLEAN_UP_MS, Promise.allSettled([...duties].map((duty) => duty())));
  if (hostDecides) return;
  process.off(signal, shutDown);
  // Windows cannot raise SIGHUP.
  process.kill(process.pid, process.platform === "win32" ? "SIGTERM" : signal);
}
