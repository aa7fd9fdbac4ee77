import { principalId, type Row } from "../audit/calls.ts";
import { REJECTION_CODES } from "../boundary/rejection.ts";
import { parseDuration } from "../schema/duration.ts";
import { SetupError } from "../schema/setup-error.ts";

export interface Filters {
  readonly tool?: string | undefined;
  readonly principal?: string | undefined;
  readonly verdict?: string | undefined;
  readonly call?: string | undefined;
  readonly since?: string | undefined;
}

const VERDICTS = ["allowed", "refused", "ok", ...REJECTION_CODES];

/** The test that a row must pass for every filter that is given. */
export function rowFilter({ tool, principal, verdict, call, since }: Filters): (row: Row) => boolean {
  if (verdict !== undefined && !VERDICTS.includes(verdict)) {
    throw new SetupError(`--verdict ${verdict} is not a verdict. Use one of ${VERDICTS.join(", ")}.`);
  }
  const from = since === undefined ? "" : startTime(since);
  return ({ record, outcome }) =>
    record.time >= from &&
    (tool === undefined || ("tool" in record && record.tool === tool)) &&
    (call === undefined || ("call" in record && record.call === call)) &&
    (principal === undefined || (record.type === "decision" && (principalId(record) || "-") === principal)) &&
    (verdict === undefined ||
      (record.type === "decision" &&
        (verdict === "refused" ? record.verdict !== "allowed" : [record.verdict, outcome?.outcome].includes(verdict))));
}

function startTime(since: string): string {
  const [, day, clock = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/.exec(since) ?? [];
  try {
    if (day === undefined) return new Date(Math.max(0, Date.now() - parseDuration(since))).toISOString();
    // Date reads the 30th of February as a day in March.
    if (new Date(day).toISOString().startsWith(day)) return new Date(`${day}T${clock}${zone}`).toISOString();
  } catch {
    // One message names both forms.
  }
  throw new SetupError(
    `--since ${since} is not a time. Write a duration, as in 2h, or a time, as in 2027-01-31T09:00Z.`,
  );
}
