import { COLON, COMMA, closes, closingQuote, opens, QUOTE, stringAt } from "./scan.ts";

/**
 * The raw text of each top-level member of an object that `JSON.parse` accepts, or undefined if one of its keys repeats.
 *
 * @example
 * members('{"id": 9007199254740993, "params": {}}')?.get("id"); // "9007199254740993"
 */
export function members(objectText: string): Map<string, string> | undefined {
  const found = new Map<string, string>();
  let depth = 0;
  let key: string | undefined;
  let start = 0;
  for (let at = 0; at < objectText.length; at++) {
    const code = objectText.charCodeAt(at);
    if (code === QUOTE) {
      const close = closingQuote(objectText, at);
      if (key === undefined) key = stringAt(objectText, at, close);
      at = close;
    } else if (opens(code)) {
      if (depth++ === 0 && objectText[at] === "[") break;
    } else if (depth !== 1) {
      if (closes(code)) depth--;
    } else if (code === COLON) {
      start = at + 1;
    } else if (key !== undefined && (code === COMMA || closes(code))) {
      if (found.has(key)) return undefined;
      found.set(key, objectText.slice(start, at).trim());
      key = undefined;
    }
  }
  return found;
}
