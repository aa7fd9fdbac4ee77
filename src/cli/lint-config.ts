import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { moduleDeclarations, policyDeclarations } from "../lint/declared.ts";
import { type Report, review, type Silences, subjectsOf, type Target } from "../lint/lint.ts";
import { stoppedAt, stoppedTool } from "../lint/stopped.ts";
import type { PolicyOptions } from "../policy/load.ts";
import { pinnedIn } from "../policy/pins.ts";
import { UpstreamTool } from "../policy/upstream-tool.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { isModule, loadOptions } from "./config.ts";

/** Lints what `--config` names. `more` are silences beside its own. */
export async function reviewConfig(
  { config, offline }: { config: string; offline?: boolean },
  more: Silences = {},
): Promise<Report> {
  const policy = isModule(config) ? undefined : policyDeclarations(config);
  let options: PolicyOptions;
  try {
    options = await loadOptions(config, { lenient: true, offline: policy && offline ? pinnedIn(config) : undefined });
  } catch (error) {
    const message = messageOf(error);
    const tool = stoppedTool(message, policy?.tools);
    const findings = tool === undefined ? [] : stoppedAt(tool, message, policy ?? moduleDeclarations(config));
    if (findings.length === 0) throw error;
    console.error("Start-up stops at this tool. The other tools and rules are checked once it is fixed.");
    return { tools: 1, findings, silenced: [] };
  }

  try {
    const declared =
      policy ?? moduleDeclarations(config, (await import(pathToFileURL(resolve(config)).href)).lint ?? options.lint);
    const stops = options.tools.flatMap((tool) => {
      if (!(tool instanceof UpstreamTool) || tool.problem === undefined) return [];
      const findings = stoppedAt(tool.name, tool.problem, declared);
      if (findings.length > 0) return findings;
      const { file, line } = declared.positionOf(tool.name, []);
      throw new SetupError(`${file}:${line}: ${tool.name} cannot be linted. ${tool.problem}`);
    });
    const stopped = new Set(stops.map(({ tool }) => tool));
    const targets = subjectsOf(options.tools.filter(({ name }) => !stopped.has(name))).map(
      (subject): Target => ({
        subject,
        positionOf: ({ place, key }) =>
          declared.positionOf(subject.name, place ? ["input", place.field] : key ? [key] : []),
      }),
    );
    const { findings, silenced } = review(targets, joined(declared.silences, more));
    // The silences of a stopped tool have had nothing to match.
    return {
      tools: options.tools.length,
      findings: [...stops, ...findings.filter(({ tool }) => !stopped.has(tool))],
      silenced,
    };
  } finally {
    await options.resources?.close();
  }
}

function joined({ silence = [], positionOf }: Silences, more: Silences): Silences {
  return {
    silence: [...silence, ...(more.silence ?? [])],
    positionOf: (index) => (index < silence.length ? positionOf?.(index) : more.positionOf?.(index - silence.length)),
  };
}
