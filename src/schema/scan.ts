// Steps over JSON text without building values. Every caller passes text that JSON.parse has accepted.

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
const BACKSLASH = 0x5c;

export const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
export const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

/** The index of the quote that closes the string opened at `open`. */
export function closingQuote(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** The string between two quotes, with its escapes read. */
export function stringAt(text: string, open: number, close: number): string {
  const raw = text.slice(open + 1, close);
  return raw.includes("\\") ? JSON.parse(`"${raw}"`) : raw;
}
