import { localPrincipal } from "../boundary/principal.ts";
import type { DraftServer } from "../policy/draft.ts";
import { optionBefore } from "../policy/draft-credentials.ts";
import { PolicyResources } from "../policy/resources.ts";
import { RunningServer } from "../policy/server.ts";
import type { JsonObject } from "../schema/json.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { cut } from "../schema/visible.ts";
import type { Values } from "./init-values.ts";

const STDERR_LINES = 10;
const STDERR_WIDTH = 300;

/** Keeps the end of a server's standard error, which matters only if it does not start. */
class QuietResources extends PolicyResources {
  lines: string[] = [];

  override note(): void {}

  override print(_source: string, line: string): void {
    if (line) this.lines = [...this.lines, line].slice(-STDERR_LINES);
  }
}

/** A command line as the policy writes it. */
export function writeWords(server: string, words: readonly string[], values: Values): string[] {
  return words.map((word, at) => values.write(server, optionBefore(words, at), word));
}

/**
 * Starts a server as the gateway will, so that what lists its tools here will also serve. An error holds no credential.
 *
 *     await listTools("git", { command: "uvx", args: ["mcp-server-git"] }, base, values);
 */
export async function listTools(
  name: string,
  entry: DraftServer["entry"],
  folder: string,
  values: Values,
): Promise<readonly JsonObject[]> {
  const resources = new QuietResources();
  try {
    const site = { folder, resources, secrets: {}, principal: localPrincipal() };
    const server = new RunningServer(name, values.expand(entry), site);
    if (!(await server.start())) throw new Error(server.failure);
    return server.definitions ?? [];
  } catch (error) {
    // The error's own excerpt was cut before it could be redacted, perhaps in the middle of a credential.
    const [cause = ""] = messageOf(error).split(". Its stderr");
    const said = resources.lines.map((line) => `\n  ${cut(values.redact(line), STDERR_WIDTH)}`).join("");
    throw new SetupError(values.redact(cause) + (said && `. Its stderr ended:${said}`));
  } finally {
    await resources.close();
  }
}
