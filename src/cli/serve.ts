import { serveStdio } from "../doors/mcp/stdio.ts";
import { pinsOf } from "../lock/pins.ts";
import { SetupError } from "../schema/setup-error.ts";
import { loadOptions, withBoundary } from "./config.ts";

/** `toolbound serve`: the gateway. */
export async function run({ config }: { config: string }): Promise<number> {
  const options = await loadOptions(config, { impatient: true, pins: pinsOf(config) });
  await withBoundary(options, (boundary) => {
    if (typeof options.audit === "object" && "stdout" in options.audit) {
      throw new SetupError("On stdio, standard output carries MCP, so the log cannot go there. Give audit a folder.");
    }
    return serveStdio(boundary);
  });
  return 0;
}
