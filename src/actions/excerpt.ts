// A cut through a credential would leave a piece that the redactor does not know, so a cut word is dropped whole.

const BETWEEN_WORDS = /[^\w.~+/=%-]/;
const LONGEST_WORD = 2048;

/** The first `most` bytes, as text. */
export function startOf(bytes: Buffer, most: number): string {
  if (bytes.length <= most) return bytes.toString();
  const text = new TextDecoder().decode(bytes.subarray(0, most), { stream: true });
  const broken = text.slice(-LONGEST_WORD).split("").reverse().join("").search(BETWEEN_WORDS);
  return broken > 0 ? text.slice(0, -broken) : text;
}

/** The last `most` bytes, as text. */
export function endOf(bytes: Buffer, most: number): string {
  if (bytes.length <= most) return bytes.toString();
  const text = bytes
    .subarray(-most)
    .toString()
    .replace(/^\ufffd+/, "");
  return `…${text.slice(Math.max(0, text.search(BETWEEN_WORDS)))}`;
}
