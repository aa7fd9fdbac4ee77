/**
 * What waits under each request id. Not a `Map`: one whose keys come and go leaves a chain of old tables, which keeps
 * every finished call alive until a full collection.
 */
export class InFlight<Value> {
  size = 0;
  readonly #values: Record<string | number, Value> = Object.create(null);

  get(id: string | number): Value | undefined {
    return this.#values[id];
  }

  /** `id` must not be in flight already. */
  add(id: string | number, value: Value): void {
    this.#values[id] = value;
    this.size++;
  }

  /** Removes and returns what waits under `id`. */
  take(id: string | number): Value | undefined {
    const value = this.#values[id];
    if (value === undefined) return undefined;
    delete this.#values[id];
    this.size--;
    return value;
  }

  values(): Value[] {
    return Object.values(this.#values);
  }
}
