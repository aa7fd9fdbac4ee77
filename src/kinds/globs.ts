import { createRequire } from "node:module";
import type Picomatch from "picomatch";

const require = createRequire(import.meta.url);

/**
 * One spelling for all the names that some file system takes as the same: other case, other Unicode form, or with
 * ignorable characters. Only refusals compare this way.
 */
export function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  const bare = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFD");
  // Lower case alone keeps ß from ss, and spells σ by its place in the word.
  return bare.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");
}

/** Whether a glob matches the name at `index`, or the path that ends there. */
type Matcher = (names: readonly string[], index: number) => boolean;

const matchers = new Map<string, Matcher>();

/** As in .gitignore, a glob with no `/` before its end matches a name at any depth. */
export function matcherOf(glob: string): Matcher {
  let matcher = matchers.get(glob);
  if (!matcher) {
    const picomatch: typeof Picomatch = require("picomatch");
    const trimmed = glob.replace(/\/+$/, "");
    const matches = picomatch(trimmed.replace(/^\.\//, ""), { dot: true, windows: false });
    matcher = trimmed.includes("/")
      ? (names, index) => matches(names.slice(0, index + 1).join("/"))
      : (names, index) => matches(names[index] ?? "");
    matchers.set(glob, matcher);
  }
  return matcher;
}
