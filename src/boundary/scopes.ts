import { own } from "../schema/json.ts";
import type { Principal } from "./tool.ts";

/** OAuth's own grammar, which also makes a scope safe inside a header's quotes. */
export const SCOPES_SCHEMA = { type: "array", items: { type: "string", pattern: "^[!#-\\[\\]-~]+$" } };

/** For each broad scope, the narrower ones that it grants too. */
export type Implications = Readonly<Record<string, readonly string[]>>;

/** The scopes that were granted, and all that they imply in any number of steps. Nothing is read into a scope's name. */
export function withImplied(granted: readonly string[], implies: Implications = {}): string[] {
  const held = new Set(granted);
  for (const scope of held) for (const narrower of own(implies, scope) ?? []) held.add(narrower);
  return [...held];
}

/** Whether the principal's `scopes` include all that something requires. */
export function hasScopes(
  { scopes: held }: Principal,
  { scopes }: { scopes?: readonly string[] | undefined },
): boolean {
  return scopes === undefined || scopes.every((scope) => Array.isArray(held) && held.includes(scope));
}
