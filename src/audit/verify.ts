import { type OnBytes, sources } from "./lines.ts";
import { type CheckedFile, type Finding, verifyFile } from "./verify-file.ts";

export type { Finding } from "./verify-file.ts";

export interface Verification {
  readonly ok: boolean;
  readonly keyed: boolean;
  /** How many records fit their chains. */
  readonly records: number;
  /** Each file's last good hash. Kept somewhere else, these show a later cut or removal that no chain can. */
  readonly files: readonly { file: string; records: number; closed: boolean; hash: string }[];
  readonly failures: readonly Finding[];
  /** What a crash or a running process also leaves behind. */
  readonly notices: readonly Finding[];
}

/**
 * Checks every chain in a log's folder, and the links between its files.
 *
 * @example
 * const { ok, failures } = await verifyLog(".toolbound/audit", { key: process.env.AUDIT_KEY });
 */
export async function verifyLog(
  folder: string,
  { key, onBytes }: { readonly key?: string | undefined; readonly onBytes?: OnBytes | undefined } = {},
): Promise<Verification> {
  const files = new Map<string, CheckedFile>();
  // A running process may start a file while this reads, so the folder is listed once more for the files named as next.
  for (const source of await sources(folder, onBytes)) files.set(source.name, await verifyFile(source, key));
  const present = new Set((await sources(folder)).map(({ name }) => name));
  const checked = [...files.values()];
  const failures = [...checked.flatMap((file) => file.failure ?? []), ...brokenLinks(files, present)];
  return {
    ok: failures.length === 0,
    keyed: key !== undefined,
    records: checked.reduce((sum, file) => sum + file.records, 0),
    files: checked.map(({ name, records, close, hash }) => ({ file: name, records, closed: !!close, hash })),
    failures,
    notices: checked.flatMap((file) => (failures.some((failure) => failure.file === file.name) ? [] : notice(file))),
  };
}

function notice({ name, torn, close }: CheckedFile): Finding | [] {
  const message = "no closing record: its process is still running or was killed, or its end was cut off";
  return torn ?? (close ? [] : { file: name, code: "not_closed", message });
}

function brokenLinks(files: ReadonlyMap<string, CheckedFile>, present: ReadonlySet<string>): Iterable<Finding> {
  const broken = new Map<string, Finding>();
  let removedBefore = "";
  for (const { open } of files.values()) {
    if (open?.removedBefore && open.removedBefore > removedBefore) removedBefore = open.removedBefore;
  }
  const expect = (file: string, time: string, by: string): void => {
    if (files.has(file) || present.has(file) || time < removedBefore) return;
    broken.set(file, { file, code: "missing_file", message: `the file is missing; ${by} names it` });
  };
  for (const { name, open, close } of files.values()) {
    if (close?.next) expect(close.next, close.time, name);
    if (!open?.previous) continue;
    const { file, hash, time } = open.previous;
    expect(file, time, name);
    const before = files.get(file);
    if (before && !before.failure && before.hash !== hash) {
      broken.set(file, {
        file,
        code: "cut",
        message: `its end was cut off or rewritten; ${name} follows another record`,
      });
    }
  }
  return broken.values();
}
