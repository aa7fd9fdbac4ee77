type Id = string | number;

const SLOTS = 256;
/** Most peers count their requests, so those in flight rarely share a slot. */
const slotOf = (id: Id): number => Number(id) & (SLOTS - 1);

/**
 * What waits under each request id. Not a `Map` alone: one whose keys come and go all the time leaves a chain of old
 * tables, which keeps every finished call alive until a full collection.
 */
export class InFlight<Value> {
  size = 0;
  readonly #slots: ({ readonly id: Id; readonly value: Value } | undefined)[] = [];
  /** Those whose slot was taken. */
  readonly #others: Record<Id, Value> = Object.create(null);

  get(id: Id): Value | undefined {
    const held = this.#slots[slotOf(id)];
    return held?.id === id ? held.value : this.size === 0 ? undefined : this.#others[id];
  }

  /** `id` must not be in flight already. */
  add(id: Id, value: Value): void {
    const slot = slotOf(id);
    if (this.#slots[slot]) this.#others[id] = value;
    else this.#slots[slot] = { id, value };
    this.size++;
  }

  /** Removes and returns what waits under `id`. */
  take(id: Id): Value | undefined {
    const value = this.get(id);
    if (value === undefined) return undefined;
    const slot = slotOf(id);
    if (this.#slots[slot]?.id === id) this.#slots[slot] = undefined;
    else delete this.#others[id];
    this.size--;
    return value;
  }

  values(): Value[] {
    return [...this.#slots.flatMap((held) => (held ? [held.value] : [])), ...Object.values(this.#others)];
  }
}
