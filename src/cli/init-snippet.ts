import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { JsonObject } from "../schema/json.ts";

const MAIN = fileURLToPath(new URL("./main.js", import.meta.url));

/**
 * A client's entry for the gateway. Desktop clients start it in any folder and without the shell's PATH, so every path
 * is absolute, and PATH is given wherever it is needed to find one of the servers' `commands`.
 */
export function clientEntry(config: string, commands: readonly string[]): JsonObject {
  const entry = { command: process.execPath, args: [MAIN, "serve", "--config", resolve(config)] };
  if (process.platform === "win32") return entry;
  const searched = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const homes = new Set(
    [...commands, "node"].map((command) => searched.find((folder) => existsSync(join(folder, command)))),
  );
  const needed = [...searched.filter((folder) => homes.has(folder)), dirname(process.execPath)];
  return { ...entry, env: { PATH: [...new Set([...needed, "/usr/local/bin", "/usr/bin", "/bin"])].join(delimiter) } };
}
