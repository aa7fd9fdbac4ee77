import { setFlagsFromString } from "node:v8";

const FLAGS = [
  // The young generation stays at its first size, where it would grow to 32 MiB.
  "--semi-space-growth-factor=1",
  // Waking other threads costs more than sweeping so small a space.
  "--no-parallel-scavenge",
  // One burst of calls in flight would make V8 take all later ones for long-lived data.
  "--no-allocation-site-pretenuring",
  // Old garbage is collected after a megabyte or two, where it would pile up to twenty.
  "--heap-growing-percent=10",
  "--incremental-marking-hard-trigger=20",
];

/** For a gateway on stdio: one runs beside every client, and keeps almost nothing from one call to the next. */
export function keepHeapSmall(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
