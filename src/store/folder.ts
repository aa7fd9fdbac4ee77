import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

/** Where a policy keeps its state and its log, unless it names another place. */
export const OWN_FOLDER = ".toolbound";

/** The folder that `state` names, if it names one. */
export function folderOf(state: string): string | undefined {
  return state === "memory" || /^\s*[a-z][a-z+]+:\/\//i.test(state) ? undefined : state;
}

/** Makes the state folder: private to its owner, and ignored by git. One of another name may hold other things. */
export function makeFolder(folder: string): void {
  const made = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  if (!made && basename(folder) !== OWN_FOLDER) return;
  try {
    writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" });
  } catch {
    // It is there already, or the folder is read-only, as when a container mounts only the log inside it.
  }
}

/** A random secret kept in the state folder. Processes that race to make it all get the same one. */
export function keptSecret(folder: string, name: string): string {
  const file = join(folder, name);
  if (!existsSync(file)) {
    makeFolder(folder);
    const draft = `${file}.${randomBytes(6).toString("hex")}`;
    writeFileSync(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600 });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, "utf8").trim();
}
