/** A map that forgets the entry least recently set once it holds too many. */
export class Recent<Value> extends Map<string, Value> {
  readonly #most: number;

  constructor(most: number) {
    super();
    this.#most = most;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.#most) this.#dropOldest();
    return this;
  }

  // Finding the first key of a Map walks past deleted ones, so dropping one at a time would be quadratic.
  #dropOldest(): void {
    for (const key of this.keys()) {
      if (this.size <= this.#most * 0.9) return;
      this.delete(key);
    }
  }
}
