export const REDACTED = "[redacted]";
const MOST_SECRETS = 4096;
const PREFIX = 4;
const SHORTEST_LINE = 24;
const SLOTS = 1 << 16;

/** Cuts known secrets out of text, in any usual encoding. One pass over the text serves any number of them. */
export class Redactor {
  /** Secrets that were minted for a call. The oldest go first. */
  readonly #minted = new Map<string, readonly string[]>();
  readonly #fixed = new Set<string>();
  /** Spellings by the hash of their first characters. */
  readonly #bySlot = new Map<number, string[]>();
  readonly #short: string[] = [];
  #occupied: Uint8Array | undefined;

  get active(): boolean {
    return this.#occupied !== undefined;
  }

  /** `fixed` marks a secret that stays in use, and so is never forgotten. */
  add(secret: string, fixed: boolean): void {
    if (secret === "" || this.#fixed.has(secret)) return;
    const spellings = this.#minted.get(secret) ?? this.#index(secret);
    this.#minted.delete(secret);
    if (fixed) this.#fixed.add(secret);
    else this.#minted.set(secret, spellings);
    if (this.#minted.size > MOST_SECRETS) this.#forgetOldest();
  }

  redact(text: string): string {
    const occupied = this.#occupied;
    if (!occupied) return text;
    let safe = "";
    let done = 0;
    let window = 0;
    for (let at = 0; at < text.length; at++) {
      window = (window << 8) | (text.charCodeAt(at) & 0xff);
      const slot = slotOf(window);
      if (occupied[slot] === 0) continue;
      const start = at + 1 - PREFIX;
      for (const spelling of this.#bySlot.get(slot) ?? []) {
        if (start < 0 || start + spelling.length <= done || !text.startsWith(spelling, start)) continue;
        // Secrets that overlap become one gap.
        if (start >= done) safe += text.slice(done, start) + REDACTED;
        done = start + spelling.length;
      }
    }
    safe = done === 0 ? text : safe + text.slice(done);
    for (const secret of this.#short) safe = safe.replaceAll(secret, REDACTED);
    return safe;
  }

  #index(secret: string): string[] {
    this.#occupied ??= new Uint8Array(SLOTS);
    if (secret.length < PREFIX && !this.#short.includes(secret)) this.#short.push(secret);
    const spellings = spellingsOf(secret).filter((spelling) => spelling.length >= PREFIX);
    for (const spelling of spellings) {
      const slot = firstSlot(spelling);
      this.#occupied[slot] = 1;
      this.#bySlot.get(slot)?.push(spelling) ?? this.#bySlot.set(slot, [spelling]);
    }
    return spellings;
  }

  #forgetOldest(): void {
    for (const [secret, spellings] of this.#minted) {
      if (this.#minted.size <= MOST_SECRETS * 0.9) return;
      this.#minted.delete(secret);
      for (const spelling of spellings) {
        const slot = firstSlot(spelling);
        const others = this.#bySlot.get(slot) ?? [];
        others.splice(others.indexOf(spelling), 1);
        if (others.length === 0 && this.#occupied) this.#occupied[slot] = 0;
      }
    }
  }
}

const slotOf = (window: number): number => Math.imul(window, 0x9e3779b1) >>> 16;

function firstSlot(spelling: string): number {
  let window = 0;
  for (let at = 0; at < PREFIX; at++) window = (window << 8) | (spelling.charCodeAt(at) & 0xff);
  return slotOf(window);
}

function spellingsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const escaping = (characters: RegExp): string =>
    json.replace(characters, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const inJson = [
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll("/", "\\/"),
    escaping(/[^ -~]/g),
    escaping(/[<>&]/g),
  ];
  const whole = secret.toWellFormed();
  const inUrl = [encodeURIComponent(whole), encodeURI(whole), new URLSearchParams([["", whole]]).toString().slice(1)];
  const lowerHex = inUrl.map((text) => text.replace(/%\w\w/g, (code) => code.toLowerCase()));
  // A server's standard error comes line by line.
  const lines = secret.split("\n").flatMap((line) => (line.trim().length >= SHORTEST_LINE ? [line.trim()] : []));
  return [...new Set([secret, ...lines, ...inJson, ...inUrl, ...lowerHex, ...inBase64(secret)])];
}

/** Alone, and at each of the three offsets that it may have in a longer text such as `user:secret`. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const cores = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  // A short core would match ordinary Base64 by chance.
  const standard = [bytes.toString("base64"), ...cores.filter((core) => core.length >= 7)];
  return [...standard, ...standard.map((text) => text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""))];
}
