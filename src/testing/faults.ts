import { sameJson } from "../schema/fingerprint.ts";
import { FORMATS } from "../schema/formats.ts";
import type { IssueCode } from "../schema/issue.ts";
import { isObject, type Json } from "../schema/json.ts";
import { constantsOf } from "../schema/keywords/values.ts";
import { admits, countsOf, type Form, matches, numbers, possible, settings } from "./forms.ts";

/**
 * The codes with which a form should refuse a value, its members aside. It reads the keywords itself: a test that asked
 * the checker what to expect could not fail.
 */
export function faultsOf(form: Form, value: Json): IssueCode[] {
  const checks: [IssueCode, boolean][] = [
    ["wrong_type", !form.every((node) => admits(node, typeOf(value)))],
    ["not_allowed", !possible(form)],
    ["not_allowed", form.some((node) => constantsOf(node)?.every((one) => !sameJson(one, value)))],
  ];
  const count = (size: number, { min, max }: { min: number; max: number }): void => {
    checks.push(["too_short", size < min], ["too_long", size > max]);
  };
  if (typeof value === "number") {
    const any = (keyword: string, breaks: (bound: number) => boolean): boolean => numbers(form, keyword).some(breaks);
    checks.push(
      ["too_small", any("minimum", (min) => value < min) || any("exclusiveMinimum", (min) => value <= min)],
      ["too_big", any("maximum", (max) => value > max) || any("exclusiveMaximum", (max) => value >= max)],
      ["not_multiple", any("multipleOf", (step) => Math.abs(value / step - Math.round(value / step)) > 0.01)],
    );
  } else if (typeof value === "string") {
    count([...value].length, countsOf(form, "Length"));
    checks.push(
      ["bad_pattern", settings(form, "pattern").some((pattern) => !matches(String(pattern), value))],
      ["bad_format", settings(form, "format").some((format) => FORMATS.get(String(format))?.test(value) === false)],
    );
  } else if (Array.isArray(value)) count(value.length, countsOf(form, "Items"));
  else if (isObject(value)) count(Object.keys(value).length, countsOf(form, "Properties"));
  return checks.flatMap(([code, broken]) => (broken ? [code] : []));
}

export const fits = (form: Form, value: Json): boolean => faultsOf(form, value).length === 0;

export function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}
