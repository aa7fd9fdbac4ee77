import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { review, subjectsOf, type Target } from "../lint/lint.ts";
import { toSarif } from "../lint/sarif.ts";
import { savedTargets } from "../lint/saved.ts";
import { forPerson } from "../lint/terminal.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { printJson, printText } from "./print.ts";

interface Flags {
  readonly config: string;
  readonly json?: boolean;
  readonly sarif?: boolean;
  readonly strict?: boolean;
  readonly all?: boolean;
  readonly offline?: boolean;
  readonly silence?: string;
}

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");

/** `toolbound lint [SOURCE…] [-- COMMAND…]`: reviews saved lists, a live server, or what `--config` declares. */
export async function run(operands: string[], flags: Flags): Promise<number> {
  // The parser drops the `--`, which is all that tells a command from a file.
  const dashes = process.argv.indexOf("--");
  const command = dashes < 0 ? undefined : process.argv.slice(dashes + 1);
  const files = operands.slice(0, operands.length - (command?.length ?? 0));
  const silences =
    flags.silence === undefined ? undefined : (await import("../lint/declared.ts")).readSilences(flags.silence);

  const report =
    files.length > 0 || command
      ? review(await targetsIn(files, command), silences)
      : await (await import("./lint-config.ts")).reviewConfig(flags, silences);
  if (flags.sarif) printJson(toSarif(report.findings, version));
  else if (flags.json) printJson(report);
  else printText(forPerson(report, flags.all));
  return report.findings.some(({ severity }) => flags.strict || severity === "error") ? 1 : 0;
}

async function targetsIn(files: readonly string[], command: string[] | undefined): Promise<Target[]> {
  const piped = files.includes("-") ? await text(process.stdin) : "";
  const saved = [...new Set(files)].flatMap((file) =>
    file === "-" ? savedTargets("stdin", piped) : savedTargets(file),
  );
  return command ? [...saved, ...(await liveTargets(command))] : saved;
}

async function liveTargets(words: string[]): Promise<Target[]> {
  if (words.length === 0)
    throw new SetupError("Name the server's command after --, as in: toolbound lint -- npx -y SERVER");
  const [{ Upstream }, { readCommand }] = await Promise.all([
    import("../actions/upstream/upstream.ts"),
    import("./init-command.ts"),
  ]);
  const cwd = process.cwd();
  const { name, command, args, env } = readCommand(words, cwd, cwd);
  const upstream = new Upstream(name, { command, args, env, cwd });
  try {
    return subjectsOf(await upstream.start()).map((subject) => ({ subject }));
  } catch (error) {
    const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
    throw new SetupError(`${cause}\nIf the server needs a variable, pass it: toolbound lint -- NAME="$NAME" COMMAND`);
  } finally {
    await upstream.close();
  }
}
