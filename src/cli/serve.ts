import { serveStdio } from "../mcp.ts";
import { withBoundary } from "./config.ts";

export function run({ config }: { config: string }): Promise<number> {
  return withBoundary(config, (boundary, { principal }) => serveStdio(boundary, { principal }).then(() => 0));
}
