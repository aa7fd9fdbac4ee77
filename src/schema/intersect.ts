import { sameJson } from "./fingerprint.ts";
import { type Json, type JsonObject, own, setOwn } from "./json.ts";
import { HOLDERS, listed } from "./walk.ts";

type Join = (first: Json, second: Json) => Json;

export const asList = (setting: Json): Json[] => (Array.isArray(setting) ? setting : [setting]);
const higher: Join = (a, b) => Math.max(Number(a), Number(b));
const lower: Join = (a, b) => Math.min(Number(a), Number(b));

/** For keywords that allow it: the one setting that asks exactly what two settings ask together. */
export const JOINS: Readonly<Record<string, Join>> = {
  minimum: higher,
  exclusiveMinimum: higher,
  minLength: higher,
  minItems: higher,
  minProperties: higher,
  maximum: lower,
  exclusiveMaximum: lower,
  maxLength: lower,
  maxItems: lower,
  maxProperties: lower,
  required: (a, b) => [...new Set([...asList(a), ...asList(b)])],
  uniqueItems: (a, b) => a || b,
  enum(a, b) {
    const others = new Set(asList(a));
    const within = (value: Json): boolean =>
      typeof value === "object" ? asList(a).some((other) => sameJson(other, value)) : others.has(value);
    return asList(b).filter(within);
  },
};

const REPLACED = new Set(["title", "description", "default", "examples", "x-default"]);

/** Their meaning depends on the keywords beside them, so two schemas cannot simply pool them. */
const isStructural = (keyword: string): boolean => HOLDERS.has(keyword) || keyword.endsWith("Contains");

/** The schema that accepts exactly what both accept, in one node where that is possible. The second's wording wins. */
export function intersect(first: JsonObject, second: JsonObject): JsonObject {
  const both = { ...first };
  const rest: JsonObject = {};
  const structured = Object.keys(first).some(isStructural);
  for (const [keyword, setting] of Object.entries(second)) {
    const before = own(first, keyword);
    const join = own(JOINS, keyword);
    if (structured && isStructural(keyword)) setOwn(rest, keyword, setting);
    else if (before === undefined || REPLACED.has(keyword)) setOwn(both, keyword, setting);
    else if (join) both[keyword] = join(before, setting);
    else if (!sameJson(before, setting)) setOwn(rest, keyword, setting);
  }
  return Object.keys(rest).length === 0 ? both : { ...both, allOf: [...listed(both.allOf), rest] };
}
