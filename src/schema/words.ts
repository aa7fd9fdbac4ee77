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

/** `counted(2, "tool")` gives "2 tools". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
