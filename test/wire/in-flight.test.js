import fc from "fast-check";
import { expect, test } from "vitest";
import { InFlight } from "../../src/wire/in-flight.ts";

test("it behaves as a map does, also for ids that share a slot", () => {
  const id = fc.constantFrom("0", "256", "512", "1", "-255", '"a"', '"b"', "__proto__", "9007199254740993");
  const agrees = (ids) => {
    const [table, map] = [new InFlight(), new Map()];
    for (const [step, each] of ids.entries()) {
      expect(table.get(each)).toBe(map.get(each));
      if (map.delete(each)) expect(table.take(each)).toBe(ids.lastIndexOf(each, step - 1));
      else {
        table.add(each, step);
        map.set(each, step);
      }
      expect([table.size, table.values().sort()]).toEqual([map.size, [...map.values()].sort()]);
    }
  };
  fc.assert(fc.property(fc.array(id, { maxLength: 40, size: "max" }), agrees), { seed: 2 });
});
