import { setFlagsFromString } from "node:v8";
import { readLog } from "../audit/read.ts";
import type { AuditRecord } from "../audit/record.ts";
import type { BoundaryOptions } from "../boundary/boundary.ts";
import { counted, logFolderOf } from "../learn/log.ts";
import { visible } from "../schema/visible.ts";
import { progressBar } from "./progress.ts";

/** Streams the log of `options` through `use` under a progress bar, and says so if it was empty or damaged. */
export async function readingLog<Report extends { readonly calls: number }>(
  options: BoundaryOptions,
  label: string,
  use: (records: AsyncIterable<AuditRecord>) => Promise<Report>,
): Promise<Report> {
  // A long log leaves garbage all the while, and V8 would let the heap reach four times what is in use.
  setFlagsFromString("--heap-growing-percent=50");
  const folder = logFolderOf(options);
  const progress = progressBar(label);
  let skipped = 0;
  const records = readLog(folder, { onBytes: progress.update, onUnreadable: () => skipped++ });
  const report = await use(records).finally(progress.end);
  if (report.calls === 0) console.error(visible(`No calls found in ${folder}.`));
  if (skipped > 0)
    console.error(`Skipped ${counted(skipped, "line")} that held no record. Run toolbound audit verify.`);
  return report;
}
