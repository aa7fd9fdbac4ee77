import { createRequire } from "node:module";
import type * as Regexpp from "@eslint-community/regexpp";

const require = createRequire(import.meta.url);

/** The syntax tree of a pattern under one flag. Undefined for great depth, or syntax as new as `(?i:…)`. */
export function patternTree(source: string, unicode: boolean): Regexpp.AST.Pattern | undefined {
  // The walks over a tree recurse as deep as its groups nest.
  if (source.split("(").length > 256) return undefined;
  const { RegExpParser }: typeof Regexpp = require("@eslint-community/regexpp");
  try {
    return new RegExpParser({ ecmaVersion: 2024 }).parsePattern(source, 0, source.length, { unicode });
  } catch {
    return undefined;
  }
}
