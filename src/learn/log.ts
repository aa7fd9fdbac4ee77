import { folderOptions } from "../audit/open.ts";
import { auditOf, type BoundaryOptions } from "../boundary/boundary.ts";
import { REDACTED } from "../boundary/redactor.ts";
import { SetupError } from "../schema/setup-error.ts";

/** The folder that holds the log of a boundary with these options. */
export function logFolderOf(options: BoundaryOptions): string {
  const kept = folderOptions(auditOf(options));
  if (kept) return kept.folder;
  throw new SetupError("The log is not kept in a folder, so there is none to read. Set audit to a folder.");
}

/** Whether the log holds a hash or a gap in this text, in place of what was sent. */
export function isMasked(text: string): boolean {
  return text.includes(REDACTED) || /hmac-sha256:[\da-f]{64}/.test(text);
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
