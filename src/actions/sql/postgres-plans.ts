import { createHash } from "node:crypto";
import type { Job } from "./connection.ts";

const MOST_PLANS = 100;

/** PostgreSQL reads these once, when it parses the statement. */
const MOMENT = /['$][^'$]*\b(now|today|tomorrow|yesterday)\b(?!\s*\()/i;

/** The statements that one connection has prepared by name, which saves parsing and planning them again. */
export class Plans {
  readonly #names = new Map<string, string>();
  #off = false;

  /** A kept plan could hold one principal's settings or rights, or the day on which it was made. */
  suit({ write, settings, text }: Job): boolean {
    if (this.#off || write || settings.length > 0) return false;
    return this.#names.has(text) || (this.#names.size < MOST_PLANS && !MOMENT.test(text));
  }

  nameOf(text: string): string | undefined {
    return this.#names.get(text);
  }

  /** The name follows from the text, so that behind a pooler it can never stand for another statement. */
  add(text: string): string {
    const name = `toolbound_${createHash("sha256").update(text).digest("hex").slice(0, 40)}`;
    this.#names.set(text, name);
    return name;
  }

  forget(): void {
    this.#names.clear();
  }

  /** For a server that does not keep what was prepared, as behind some poolers. */
  giveUp(): void {
    this.#off = true;
  }
}
