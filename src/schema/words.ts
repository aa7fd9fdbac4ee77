/**
 * The words of a name in any casing, in lower case and without numbers.
 *
 *     wordsOf("gitRemoteURLs2"); // ["git", "remote", "urls"]
 */
export function wordsOf(name: string): string[] {
  const words = name.normalize("NFKC").match(/[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [];
  return words.map((word) => word.toLowerCase());
}

/** A set of words, written as a text with white space between them. A leading space adds the empty word. */
export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

/** `counted(2000, "tool")` gives "2,000 tools". */
export function counted(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
}

/** `stem` if it is free, or else the first free one of `stem-2`, `stem-3` and so on, for the separator `-`. */
export function freeName(stem: string, separator: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}${separator}${count}`;
  return name;
}
