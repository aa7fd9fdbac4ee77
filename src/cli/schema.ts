import { advertise } from "../doors/advertise.ts";
import { withBoundary } from "./config.ts";
import { printJson } from "./print.ts";

/** `toolbound schema`: exactly what the model receives. */
export function run({ config }: { config: string }): Promise<number> {
  return withBoundary(config, (boundary, { principal }) => {
    printJson({ tools: boundary.conversation({ principal }).tools().map(advertise) });
    return 0;
  });
}
