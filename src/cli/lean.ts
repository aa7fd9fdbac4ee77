import { setFlagsFromString } from "node:v8";

const FLAGS = [
  "--optimize-for-size",
  // The young generation would grow to 32 MiB.
  "--semi-space-growth-factor=1",
  // One burst of calls in flight would make V8 take all later ones for long-lived data.
  "--no-allocation-site-pretenuring",
  "--incremental-marking-hard-trigger=25",
  // The optimising compiler's own memory follows the size of what it inlines.
  "--max-inlined-bytecode-size-cumulative=200",
];

/** For a gateway on stdio: one runs beside every client, and keeps almost nothing from one call to the next. */
export function keepHeapSmall(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
