import { realpathSync } from "node:fs";
import type { Redactor } from "../boundary/redactor.ts";
import { type JsonObject, own } from "../schema/json.ts";
import { mapStrings } from "./strings.ts";

/** Upstream definitions by `server/tool`. */
export type Pinned = ReadonlyMap<string, JsonObject>;

/** Where the upstream definitions that may be served are kept. `read` and `add` throw when that cannot be done. */
export interface Pins {
  read(): Pinned;
  /** Pins each definition that has no pin yet, and gives all pins: someone else may have been first. */
  add(definitions: Pinned): Pinned;
  /** Calls `listener` when the pins may have changed, until the result is called. */
  watch(listener: () => void): () => void;
}

const PINNED_PARTS = ["title", "description", "inputSchema", "outputSchema", "annotations"];

/** The parts of an upstream definition that are pinned: all that can reach the model or shape a call. */
export function pinnedParts(definition: JsonObject): JsonObject {
  return Object.fromEntries(
    PINNED_PARTS.flatMap((part) => {
      const value = own(definition, part);
      return value === undefined ? [] : [[part, value]];
    }),
  );
}

/** A server may repeat its folder or its token in a definition, and neither belongs in a file that is shared. */
export function scrubber(redactor: Redactor, folder: string): (definition: JsonObject) => JsonObject {
  const spellings = [realpathSync(folder), folder].map((path) => path.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const here = new RegExp(
    `(?<![\\w.-])(?:${spellings.filter((path) => path !== "/").join("|") || "(?!)"})(?![\\w-])`,
    "g",
  );
  return (definition) => mapStrings(definition, (text) => redactor.redact(text).replace(here, "."));
}
