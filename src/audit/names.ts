const NAME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z-[0-9a-f]+-\d+\.jsonl$/;

/** A file is named for the time of its first record, its process and its place among that process's files. */
export function fileName(time: string, writer: string, part: number): string {
  return `${time.replace(/[:.]/g, "-")}-${writer}-${String(part).padStart(4, "0")}.jsonl`;
}

/** The time of a file's first record, or undefined for a name that toolbound did not give. */
export function startOf(name: string): string | undefined {
  return NAME.test(name) ? name.replace(NAME, "$1:$2:$3.$4Z") : undefined;
}
