import type { OperationCategory } from "../kinds/operations.ts";
import { draftCategory, isIdentifier, type Setting } from "../policy/draft-category.ts";
import type { Field } from "../schema/fields.ts";
import { nodesOf } from "../schema/holds.ts";
import type { JsonObject } from "../schema/json.ts";
import { wordSet, wordsOf } from "../schema/words.ts";

/** A description names its subject first, so each sign must come within its opening words. */
const opening = (sign: string): RegExp =>
  new RegExp(
    `^(?:(?!(?:of|for|in|to|from|with|by|if|when|whether|on|at|that|about)\\b)[\\w/'()-]+[,:]? ){0,4}(?:${sign})(?![\\w-])`,
    "i",
  );

const NOT_ITSELF =
  "(?! (?:ids?|names?|types?|param\\w*|variables|options|slug|hash|timeout|format|prefix|results?)\\b)";

const SIGNS: readonly (readonly [OperationCategory, RegExp])[] = [
  [
    "sql",
    opening(
      `(?:sql|graphql|cypher|sparql|promql|kql|soql|select) (?:quer(?:y|ies)|statements?|mutation|where|filter|condition)${NOT_ITSELF}|where (?:clause|condition)`,
    ),
  ],
  [
    "command",
    opening(
      `(?:shell|bash|terminal|powershell|cli|system|adb|gdb) commands?${NOT_ITSELF}|commands? to (?:run|execute)|command[ -]line arg(?:ument)?s`,
    ),
  ],
  [
    "code",
    opening(
      `(?:code|script|function|javascript|snippet) to (?:be )?(?:run|execute|evaluate)d?|(?:javascript|js|python|lua|ruby) (?:code|script|function|expression)${NOT_ITSELF}`,
    ),
  ],
  [
    "expression",
    opening(
      `(?:xpath|jsonpath|jmespath|jq|math|mathematical|odata) (?:expression|filter|query)|expression to (?:be )?(?:evaluate|calculate)d?`,
    ),
  ],
  ["url", opening(`(?:urls?|uris?)${NOT_ITSELF}(?! (?:encoded|safe|friendly|path|patterns?)\\b)`)],
  [
    "path",
    opening(
      `(?:file|directory|folder|absolute|relative|local|full|output) ?paths?|paths? (?:to|of|where)|(?:output|working|target|destination|source|root) directory`,
    ),
  ],
];

const RUNS_FILES = wordSet("file files directory folder");
const ENDS = wordSet("source destination src dest dst");

/**
 * What an argument is, by its name as at start-up, and then by what its description and its tool say.
 *
 *     categoryOf(root, place, tool); // "sql" for `input`, described as "The SQL statement to run"
 */
export function categoryOf(root: JsonObject, place: Field, tool: Setting): OperationCategory | undefined {
  const named = draftCategory(root, place, tool);
  if (named === "code" && isIdentifier(root, place, tool)) return undefined;
  if (named) return named;
  const about = aboutOf(root, place);
  if (nodesOf(root, place.schema).some(({ format }) => format === "uri" || format === "url")) return "url";
  if (about === "") {
    return ENDS.has(place.name) && wordsOf(tool.name).some((word) => RUNS_FILES.has(word)) ? "path" : undefined;
  }
  return SIGNS.find(([, sign]) => sign.test(about))?.[0];
}

/** The start of a place's description. Items and values go by that of their list or map. */
function aboutOf(root: JsonObject, place: Field): string {
  const own = nodesOf(root, place.schema).find(({ description }) => typeof description === "string")?.description;
  if (typeof own === "string") return own.trim().slice(0, 200);
  return place.parent && typeof place.path.at(-1) !== "string" ? aboutOf(root, place.parent) : "";
}
