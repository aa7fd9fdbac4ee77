import type { Principal } from "./tool.ts";

/** OAuth's own grammar, which also makes a scope safe inside a header's quotes. */
export const SCOPES_SCHEMA = { type: "array", items: { type: "string", pattern: "^[!#-\\[\\]-~]+$" } };

/** Whether the principal's `scopes` include all that something requires. */
export function hasScopes(
  { scopes: held }: Principal,
  { scopes }: { scopes?: readonly string[] | undefined },
): boolean {
  return scopes === undefined || scopes.every((scope) => Array.isArray(held) && held.includes(scope));
}
