import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { Failure } from "../boundary/failure.ts";
import { locate } from "../kinds/path.ts";
import { formatPath, replaceAt } from "../schema/field-path.ts";
import { isObject, type JsonObject } from "../schema/json.ts";
import type { Located } from "./inputs.ts";

/** The arguments with each path under a folder replaced by its real, absolute path, checked again now. */
export function withRealPaths(args: JsonObject, located: readonly Located[]): JsonObject {
  let real = args;
  for (const { field, spec } of located) {
    const replaced = replaceAt(real, field, (value) => {
      if (typeof value !== "string") return value;
      const found = locate(spec, value);
      if (typeof found === "string") return found;
      throw new Failure("denied", "no", `${formatPath(field)} ${found.message}.`);
    });
    if (isObject(replaced)) real = replaced;
  }
  return real;
}

/** Puts an error's paths back in the form that the model uses, since a rejection holds no server path. */
export function relativizer(located: readonly Located[], base: string): (message: string) => string {
  const folders = [...located.flatMap(({ spec }) => spec.under ?? []), base].flatMap((folder) => [
    realpathSync(folder),
    folder,
  ]);
  const deepestFirst = [...new Set(folders)].filter((folder) => folder !== sep).sort((a, b) => b.length - a.length);
  const patterns = deepestFirst.map((folder) =>
    folder.replace(/[^\w/]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
  const path = new RegExp(`(?:${patterns.join("|") || "(?!)"})(?:([\\\\/])|(?![\\w-]))`, "g");
  return (message) => message.replace(path, (_, separator?: string) => (separator ? "" : "."));
}
