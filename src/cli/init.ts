import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Upstream } from "../actions/upstream/upstream.ts";
import { type Draft, draftPolicy } from "../policy/draft.ts";
import { literal } from "../policy/draft-yaml.ts";
import type { JsonObject } from "../schema/json.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { readCommand, type ServerCommand } from "./init-command.ts";
import { clientEntry } from "./init-snippet.ts";
import { forTerminal } from "./print.ts";

const SCHEMA_URL = new URL("../../policy.schema.json", import.meta.url).href;

/**
 * `toolbound init -- COMMAND…`: starts the server, drafts a policy from its tools, and prints the client's entry.
 *
 *     await run(["npx", "-y", "@modelcontextprotocol/server-filesystem", "./docs"], { config: "toolbound.yaml" });
 */
export async function run(command: string[], { config }: { config: string }): Promise<number> {
  const base = dirname(resolve(config));
  const server = readCommand(command, process.cwd(), base);
  if (lstatSync(config, { throwIfNoEntry: false })) {
    throw new SetupError(`${config} exists, and init never overwrites a file. Move it, or name another with --config.`);
  }
  mkdirSync(base, { recursive: true });

  // A value that comes from the environment may be a credential, so neither the policy nor the terminal gets it.
  const inherited = Object.keys(server.env).filter((key) => server.env[key] === process.env[key]);
  const env = Object.entries(server.env).map(([key, value]) => [
    key,
    inherited.includes(key) ? `\${${key}}` : literal(value),
  ]);
  const entry = { command: literal(server.command), args: server.args.map(literal), env: Object.fromEntries(env) };
  const { name, folders } = server;
  const draft = draftPolicy([{ name, entry, folders, tools: await listTools(server, base) }], {
    base,
    schemaUrl: SCHEMA_URL,
  });
  writeFileSync(config, draft.text, { flag: "wx" });

  const variables = inherited.length > 0 ? `, and add ${inherited.join(" and ")} to its env` : "";
  console.error(summary(draft, config));
  console.error(`Then put this in your client's configuration, in place of the server's own entry${variables}:\n`);
  console.log(JSON.stringify({ mcpServers: { [name]: clientEntry(config, [server.command]) } }, null, 2));
  return 0;
}

/** The server is started as the gateway will start it, so that what lists its tools here will also serve. */
async function listTools({ name, command, args, env }: ServerCommand, cwd: string): Promise<JsonObject[]> {
  const upstream = new Upstream(name, { command, args, env, cwd });
  try {
    return await upstream.start();
  } catch (error) {
    const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
    const advice = `No policy was written. If the server needs a variable, pass it: toolbound init -- NAME="$NAME" COMMAND`;
    throw new SetupError(`${forTerminal(cause)}\n${advice}`);
  } finally {
    await upstream.close();
  }
}

function summary({ tools }: Draft, config: string): string {
  const served = tools.filter((tool) => tool.served);
  const reads = served.filter(({ rules }) => rules.effect === "read").length;
  const leftOut = tools.filter((tool) => !tool.served).map(({ name }) => name);
  return [
    `Wrote ${config}. It serves ${served.length} of the server's ${tools.length} tools: ${reads} read, ${served.length - reads} write.`,
    ...(leftOut.length > 0 ? [`Left out, each with its reason and a remedy in the file: ${leftOut.join(", ")}.`] : []),
    "Check each tool's effect, and remove the tools that the model does not need.",
  ].join("\n");
}
