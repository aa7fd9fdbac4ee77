import { advertise } from "../doors/advertise.ts";
import { loadOptions, withBoundary } from "./config.ts";
import { printJson } from "./print.ts";

/** `toolbound schema`: exactly what the model receives. */
export async function run({ config }: { config: string }): Promise<number> {
  const options = await loadOptions(config);
  return withBoundary(options, (boundary) => {
    const tools = boundary.conversation({ principal: options.principal }).tools();
    printJson({ tools: tools.map((tool) => advertise(tool)) });
    // A server that could not start has said so, and the list is not whole.
    return tools.length === options.tools.length ? 0 : 2;
  });
}
