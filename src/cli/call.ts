import type { DryRun } from "../boundary/dry-run.ts";
import { resultText } from "../boundary/result.ts";
import { pinsOf } from "../lock/pins.ts";
import { visible } from "../schema/visible.ts";
import { loadOptions, withBoundary } from "./config.ts";
import { printJson, printText } from "./print.ts";

interface Options {
  readonly config: string;
  readonly json?: boolean;
  readonly dryRun?: boolean;
}

/** `toolbound call`: one call, in the conversation that the gateway uses. */
export async function run(tool: string, args: string | undefined, { config, json, dryRun }: Options): Promise<number> {
  const options = await loadOptions(config, { only: tool, pins: pinsOf(config) });
  return withBoundary(options, async (boundary) => {
    const chat = boundary.conversation({ id: "gateway", principal: options.principal });
    const outcome = dryRun ? await chat.dryRun(tool, args) : await chat.call(tool, args);
    if (json) printJson(outcome);
    else if ("stages" in outcome) printStages(outcome);
    else if (outcome.ok) printText(resultText(outcome.value));
    else printJson(outcome.rejection);
    return outcome.ok ? 0 : 1;
  });
}

function printStages(trial: DryRun): void {
  for (const { stage, verdict, reason } of trial.stages)
    printText(`${stage.padEnd(10)}${verdict}${reason ? `: ${visible(reason)}` : ""}`);
  printText(trial.ok ? "\nThe call would run with these arguments:" : "\nThe model would be told:");
  printJson(trial.ok ? trial.args : trial.rejection);
}
