import { resultText } from "../boundary/result.ts";
import { withBoundary } from "./config.ts";
import { printJson, printText } from "./print.ts";

/** `toolbound call`: one call, in the conversation that the gateway uses. */
export function run(
  tool: string,
  args: string | undefined,
  { config, json }: { config: string; json?: boolean },
): Promise<number> {
  return withBoundary(config, async (boundary, { principal }) => {
    const outcome = await boundary.conversation({ id: "gateway", principal }).call(tool, args);
    if (json) printJson(outcome);
    else if (outcome.ok) printText(resultText(outcome.value));
    else printJson(outcome.rejection);
    return outcome.ok ? 0 : 1;
  });
}
