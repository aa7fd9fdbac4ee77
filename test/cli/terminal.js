import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { MAIN } from "../command.js";

export const HAS_TERMINAL = process.platform === "linux" && existsSync("/usr/bin/script");

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs the built command line on a terminal, and types this at its question. */
export async function answering(typed, args, options) {
  const command = [process.execPath, MAIN, ...args].map(quoted).join(" ");
  const child = spawn("/usr/bin/script", ["-qec", command, "/dev/null"], options);
  let shown = "";
  child.stdout.on("data", (chunk) => {
    shown += chunk;
    if (shown.endsWith("[y/N] ")) child.stdin.write(typed);
  });
  const [status] = await once(child, "close");
  return { status, shown };
}
