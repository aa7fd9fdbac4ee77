import { execFile } from "node:child_process";
import { join } from "node:path";

const TSC = join(import.meta.dirname, "../node_modules/typescript/bin/tsc");
const OPTIONS = "--ignoreConfig --strict --skipLibCheck --lib es2024 --module nodenext --types node";
/** Beside other tests, more threads and an eager collector only double the work. */
const THRIFTY = { flag: "--singleThreaded", env: { GOGC: "400" } };

/** Runs the compiler as a user of the package would, and gives a line for each error. */
export function compile(args, cwd) {
  const words = [TSC, ...OPTIONS.split(" "), THRIFTY.flag, ...args];
  return new Promise((resolve, reject) =>
    execFile(process.execPath, words, { cwd, env: THRIFTY.env }, (failure, stdout) => {
      const errors = stdout.split("\n").filter((line) => line.includes("error TS"));
      if (failure && errors.length === 0) reject(failure);
      else resolve(errors);
    }),
  );
}
