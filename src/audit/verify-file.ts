import { Chain, digestWith } from "./chain.ts";
import type { Source } from "./lines.ts";
import { type AuditRecord, type CloseRecord, type OpenRecord, parseRecord } from "./record.ts";

export interface Finding {
  readonly file: string;
  readonly line?: number;
  readonly code:
    | "edited"
    | "out_of_sequence"
    | "unreadable"
    | "key_needed"
    | "wrong_key"
    | "not_keyed"
    | "renamed"
    | "missing_file"
    | "cut"
    | "torn"
    | "not_closed";
  readonly message: string;
}

/** One file, read as far as its chain holds. */
export interface CheckedFile {
  readonly name: string;
  records: number;
  /** The hash of the last good record. */
  hash: string;
  open?: OpenRecord;
  close?: CloseRecord;
  failure?: Finding;
  torn?: Finding;
}

type Reason = Pick<Finding, "code" | "message">;

const CLOSE = /^\{"v":\d+,"seq":\d+,"time":"[^"]*","type":"close"/;

export async function verifyFile(source: Source, key: string | undefined): Promise<CheckedFile> {
  const file: CheckedFile = { name: source.name, records: 0, hash: "" };
  const chain = new Chain(digestWith(key));
  let number = 0;
  for await (const { lines, ended } of source.read()) {
    for (const line of lines) {
      number++;
      if (line === "") continue;
      // A line that fits the chain is as it was written, so only the first and the last need parsing.
      const fits = chain.accept(line);
      const record = !fits || chain.seq === 1 || CLOSE.test(line) ? parseRecord(line) : undefined;
      const reason = fits ? chain.seq === 1 && badStart(record, file.name) : explain(record, chain.seq + 1, key);
      if (reason) {
        const place = { file: file.name, line: number };
        if (ended || record) file.failure = { ...place, ...reason };
        else file.torn = { ...place, code: "torn", message: "the last line is incomplete, as a crash leaves it" };
        return file;
      }
      if (record?.type === "open") file.open = record;
      if (record?.type === "close") file.close = record;
      file.records++;
      file.hash = chain.hash;
    }
  }
  return file;
}

function badStart(record: AuditRecord | undefined, name: string): Reason | undefined {
  if (record?.type !== "open") return { code: "unreadable", message: "the file does not start with an opening record" };
  if (record.file === undefined || record.file === name) return undefined;
  return { code: "renamed", message: `the file was written as ${record.file}; it has been renamed or copied` };
}

function explain(record: AuditRecord | undefined, seq: number, key: string | undefined): Reason {
  if (!record)
    return { code: "unreadable", message: "this line is not a record that this version of toolbound writes" };
  if (record.seq !== seq) {
    const found = `record ${JSON.stringify(record.seq)} stands where record ${seq} should`;
    return { code: "out_of_sequence", message: `${found}; records were removed, added or reordered` };
  }
  if (record.type === "open" && record.keyed && key === undefined) {
    return { code: "key_needed", message: "the file is keyed; give audit.key the key that it was written with" };
  }
  if (record.type === "open" && key !== undefined) {
    if (record.keyed)
      return { code: "wrong_key", message: "the key does not fit: it is another key, or this line was edited" };
    const remedy = "if it is older than the key, move it to a folder of its own";
    return { code: "not_keyed", message: `the file is not keyed, so anyone could have rewritten it; ${remedy}` };
  }
  return { code: "edited", message: "the hash does not fit: this record was edited, or the one before was replaced" };
}
