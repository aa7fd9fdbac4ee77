import { spawn } from "node:child_process";
import { once } from "node:events";
import { MAIN } from "../../command.js";

/** Starts `toolbound serve --http` on a free port of loopback. `said()` is its standard error so far. */
export async function startGateway(policy, env = {}) {
  const args = [MAIN, "serve", "--http", "0", "--config", policy];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close").then(([status]) => status);
  let said = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      said += chunk;
      const found = /http:\S+\/mcp/.exec(said);
      if (found) resolve(found[0]);
    });
    exited.then(() => reject(new Error(said)));
  });
  const stop = () => {
    child.kill("SIGTERM");
    return exited;
  };
  return { url, stop, said: () => said };
}
