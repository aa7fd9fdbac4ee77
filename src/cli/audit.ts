import { pipeline } from "node:stream/promises";
import { joinCalls, type Row } from "../audit/calls.ts";
import { readLog } from "../audit/read.ts";
import { type Finding, type Verification, verifyLog } from "../audit/verify.ts";
import { SetupError } from "../schema/setup-error.ts";
import { visible } from "../schema/visible.ts";
import { counted } from "../schema/words.ts";
import { type Filters, rowFilter } from "./audit-filter.ts";
import { describeRow } from "./audit-line.ts";
import { loadStorage } from "./config.ts";
import { printText } from "./print.ts";
import { progressBar } from "./progress.ts";
import { logOf, reportSkipped } from "./reading-log.ts";

interface Options {
  readonly config: string;
  readonly json?: boolean | undefined;
}

/** `toolbound audit`: one line a call, or the records themselves. */
export async function run(
  options: Options & Filters & { readonly last?: number | string | undefined },
): Promise<number> {
  const wanted = rowFilter(options);
  const last = options.last === undefined ? undefined : Number(options.last);
  if (last !== undefined && !(Number.isInteger(last) && last > 0)) {
    throw new SetupError(`--last ${options.last} is not a count. Write a whole number above 0.`);
  }
  const { folder } = logOf(await loadStorage(options.config));
  const format = (row: Row): string =>
    options.json
      ? [row.record, row.outcome].map((record) => (record ? `${visible(JSON.stringify(record))}\n` : "")).join("")
      : `${describeRow(row, options.call !== undefined)}\n`;
  const progress = progressBar("Reading");
  let read = 0;
  let found = 0;
  let skipped = 0;

  async function* output(): AsyncGenerator<string> {
    let rows: Row[] = [];
    for await (const row of joinCalls(readLog(folder, { onBytes: progress.update, onUnreadable: () => skipped++ }))) {
      read++;
      if (!wanted(row)) continue;
      found++;
      if (rows.push(row) < (last ?? 0) * 2 + 200) continue;
      if (last === undefined) {
        progress.end();
        yield rows.map(format).join("");
      }
      rows = last === undefined ? [] : rows.slice(-last);
    }
    progress.end();
    for (const row of rows.slice(-(last ?? 0))) yield format(row);
  }

  await pipeline(output, process.stdout, { end: false }).catch((error) => {
    // The reader has seen enough, as `head` does.
    if (error?.code !== "EPIPE") throw error;
  });
  if (found === 0)
    console.error(
      visible(read === 0 ? `No calls found in ${folder}.` : `The log in ${folder} has no call that matches.`),
    );
  reportSkipped(skipped);
  return 0;
}

/** `toolbound audit verify`: 1 if the log is not as it was written. */
export async function verify(options: Options): Promise<number> {
  const filter = Object.keys(options).find((flag) => flag !== "config" && flag !== "json");
  if (filter) throw new SetupError(`audit verify checks the whole log. Leave out --${filter}.`);
  const { folder, key } = logOf(await loadStorage(options.config));
  const progress = progressBar("Verifying");
  const result = await verifyLog(folder, { key, onBytes: progress.update }).finally(progress.end);
  const lines = options.json
    ? [JSON.stringify(result)]
    : [...result.notices.map(describe("note")), ...result.failures.map(describe("FAILED")), summary(result, folder)];
  printText(lines.map(visible).join("\n"));
  return result.ok ? 0 : 1;
}

const describe =
  (label: string) =>
  ({ file, line, message }: Finding): string =>
    `${label}  ${file}${line === undefined ? "" : `:${line}`}: ${message}`;

function summary({ ok, keyed, records, files, failures }: Verification, folder: string): string {
  if (!ok) return `The log in ${folder} does not verify: ${counted(failures.length, "failure")}.`;
  if (files.length === 0) return `There is no log in ${folder}, so nothing was verified.`;
  const caveat = keyed ? "with the key." : "without a key: whoever can write the folder could have redone the hashes.";
  return `Verified ${counted(records, "record")} in ${counted(files.length, "file")}, ${caveat}`;
}
