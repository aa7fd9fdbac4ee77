import { ExactNumber, parseExact, writeJson } from "../schema/exact.ts";
import { LIMITS } from "../schema/json.ts";
import { Failure } from "./failure.ts";

const DEEPEST = 256;

export function tooLarge(limit: number): Failure {
  return new Failure("output_blocked", "yes", `its result is larger than ${limit} bytes. Ask for less at a time.`);
}

function isRecord(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return (prototype === Object.prototype || prototype === null) && !("toJSON" in value);
}

/** Whether a cleaned value would read back from its JSON as it is, so that the round trip can be saved. */
export function isPlainData(value: unknown, depth = 0): boolean {
  if (typeof value !== "object")
    return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (value === null || value instanceof ExactNumber) return true;
  const parts = Array.isArray(value) ? !("toJSON" in value) && value : isRecord(value) && Object.values(value);
  if (!parts || depth > DEEPEST) return false;
  for (const part of parts) if (!isPlainData(part, depth + 1)) return false;
  return true;
}

/**
 * `value` with `change` applied to each string, key and number that its JSON would hold. What does not change is not
 * copied, so a clean value comes back as it is. Throws a `Failure` for one that is too large or cannot be JSON.
 */
export function cleaned(value: unknown, change: (text: string) => string, numbers: boolean): unknown {
  let room = LIMITS.resultBytes;

  function visit(part: unknown, depth: number): unknown {
    room -= typeof part === "string" ? Buffer.byteLength(part) : 1;
    if (room < 0) throw tooLarge(LIMITS.resultBytes);
    if (typeof part === "string") return change(part);
    if (typeof part === "number" || typeof part === "bigint" || part instanceof ExactNumber) {
      const digits = part instanceof ExactNumber ? part.digits : numbers ? String(part) : "";
      const changed = digits && change(digits);
      return changed === digits ? part : changed;
    }
    if (typeof part !== "object" || part === null) return part;
    if (depth > DEEPEST)
      throw new Failure("output_blocked", "yes", "its result is nested too deeply, or holds itself.");
    if (Array.isArray(part)) return items(part, depth + 1);
    if (isRecord(part)) return members(part, depth + 1);
    const plain = parseExact(writeJson(part));
    const changed =
      typeof plain === "object" && plain !== null && "toJSON" in plain
        ? members(plain, depth + 1)
        : visit(plain, depth + 1);
    return changed === plain ? part : changed;
  }

  function items(list: unknown[], depth: number): unknown[] {
    let copy = list;
    for (let index = 0; index < list.length; index++) {
      const item = visit(list[index], depth);
      if (Object.is(item, list[index])) continue;
      if (copy === list) copy = [...list];
      copy[index] = item;
    }
    return copy;
  }

  function members(object: object, depth: number): object {
    const entries = Object.entries(object);
    let changed = false;
    for (const entry of entries) {
      const [key, member] = entry;
      room -= key.length;
      entry[0] = change(key);
      entry[1] = visit(member, depth);
      changed ||= entry[0] !== key || !Object.is(entry[1], member);
    }
    return changed ? Object.fromEntries(entries) : object;
  }

  return visit(value, 0);
}
