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

/** As in .gitignore, a glob with no `/` before its end matches a name at any depth. With `dot`, `*` takes hidden names. */
function matcherOf(glob: string, dot: boolean): Matcher {
  const key = `${dot} ${glob}`;
  let matcher = matchers.get(key);
  if (!matcher) {
    const picomatch: typeof Picomatch = require("picomatch");
    // picomatch would read the brackets of a folder named "(admin)" as a group, and so not match it.
    const literal = /[?*+@!]\(/.test(glob) ? glob : glob.replace(/(?<!\\)[()|]/g, "\\$&");
    const matches = picomatch(literal.replace(/^\.\/|\/+$/g, ""), { dot, windows: false });
    matcher = isOfPaths(glob)
      ? (names, index) => matches(names.slice(0, index + 1).join("/"))
      : (names, index) => matches(names[index] ?? "");
    matchers.set(key, matcher);
  }
  return matcher;
}

function isOfPaths(glob: string): boolean {
  return /\/[^/]/.test(glob);
}

/** Whether a glob of `except` matches the path, or a folder on the way to it. */
export function covers(glob: string, names: readonly string[]): boolean {
  const matches = matcherOf(glob, true);
  return names.some((_, index) => matches(names, index));
}

/** Whether a glob of `dotfiles` allows the name at `hidden`. A glob of paths allows only the dots that it writes out. */
export function shows(glob: string, names: readonly string[], hidden: number): boolean {
  if (!isOfPaths(glob)) return matcherOf(glob, true)(names, hidden);
  const matches = matcherOf(glob, false);
  return names.some((_, index) => index >= hidden && matches(names, index));
}
