import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, SetupError } from "../../base/errors.ts";
import { counted } from "../../base/wording.ts";
import { own } from "../../json/json.ts";
import { splitFrom } from "../../policy/entries.ts";
import { readPolicy } from "../../policy/read.ts";
import type { ToolRules } from "../../policy/schema.ts";
import { type DraftServer, draftPolicy, mustAsk } from "../../review/draft/draft.ts";
import { printText, say } from "../print.ts";
import { agreesTo } from "../question.ts";
import { type ClientFile, isThere, objectAt, readClientFile } from "./clients/file.ts";
import { findServerList, type ServerList } from "./clients/list.ts";
import { gatewayConfig } from "./clients/servers.ts";
import { describeChange, gatewayName, install, type Takeover } from "./install.ts";
import { refuseToOverwrite, writeDraft } from "./output.ts";
import { type ImportedServer, type ImportPlan, planImport, type SkippedServer } from "./plan.ts";
import { listTools } from "./server.ts";
import { variablesIn } from "./values.ts";

const STARTED_AT_ONCE = 4;

/**
 * `toolbound init --from FILE [--install]`: drafts one policy for a client's servers, and points the client at it.
 *
 *     await importClient(".vscode/mcp.json", "toolbound.yaml", true);
 */
export async function importClient(path: string, config: string, installs: boolean): Promise<number> {
  const file = readClientFile(path);
  const serverList = findServerList(file, process.cwd());
  if (!serverList)
    throw new SetupError(`${path} lists no MCP servers. They stand under mcpServers, servers, mcp or mcp_servers.`);
  if (!installs && !isInstalled(file, serverList, config)) refuseToOverwrite(config);
  const takeover = await takeOver(path, config, { installs });
  if (!takeover && isInstalled(file, serverList, config)) return 0;
  if (!takeover) throw new SetupError(`No server in ${path} could be taken over, so nothing was written.`);

  reportLosses(lossesOf(takeover), installs);
  say(isThere(config) ? `Kept ${config} as it is.` : writeDraft(config, takeover.taken));
  const needed = variablesIn(takeover.taken.map(({ entry }) => entry));
  if (needed.length > 0)
    say(
      `The policy reads ${needed.join(", ")}. The client passes these on; set them in your shell for lock, call and test.`,
    );
  printText(describeChange(takeover));
  if (installs) say(`Changed ${path}; the old one is ${install(takeover)}. Restart the client.`);
  else say(`${path} was not changed. To make this change, run the same command with --install.`);
  return 0;
}

interface TakeoverOptions {
  /** If so, a setting that is not understood stops it. */
  readonly installs: boolean;
  /** Chooses the user's servers over the current project's. */
  readonly user?: boolean;
  /** Whether the file came with the folder, and the person did not name it. */
  readonly cameWithFolder?: boolean;
}

/**
 * The servers of a client's file that the policy `config` can take over, if there are any. It starts them unless the
 * policy exists, says which stay outside, and changes no file.
 */
export async function takeOver(
  path: string,
  config: string,
  { installs, user, cameWithFolder }: TakeoverOptions,
): Promise<Takeover | undefined> {
  const file = isThere(path) ? readClientFile(path) : undefined;
  const serverList = file && findServerList(file, process.cwd(), user);
  if (!file || !serverList) return undefined;
  if (isInstalled(file, serverList, config)) {
    const already = `${path} already starts the gateway with ${config}`;
    if (!isThere(config)) throw new SetupError(`${already}, which is missing. Restore the client's backup first.`);
    const hasOthers = Object.keys(objectAt(file.data, serverList.at)).length > 1 || serverList.others.length > 0;
    const advice = hasOthers ? " For the others, name a policy in another folder with --config." : "";
    say(`${already}, so its servers were not changed.${advice}`);
    return undefined;
  }

  const base = dirname(resolve(config));
  const plan = planImport(file, serverList, base);
  reportLosses(plan.unknown, installs);
  if (cameWithFolder && !isThere(config)) await requireTrust(plan, path);
  const outcomes = isThere(config) ? matchPolicy(plan, config) : await startAll(plan, base);
  for (const { name, reason } of [...plan.left, ...outcomes.filter((outcome) => "reason" in outcome)])
    say(`Left as it is, outside the gateway: ${name}: ${reason}`);
  for (const { names, project } of serverList.others) {
    const where = project ? `in ${project}` : "outside this project";
    say(`Left as it is, outside the gateway: ${names.join(", ")}: run this ${where} for a policy of their own`);
  }
  const taken = outcomes.filter((outcome) => "source" in outcome);
  return taken.length > 0 ? { file, serverList, config, taken, values: plan.values } : undefined;
}

/** A host asks before it runs a folder's servers, and a person may come here before the host has. */
async function requireTrust({ candidates }: ImportPlan, path: string): Promise<void> {
  if (candidates.length === 0 || !process.stdin.isTTY) return;
  const names = candidates.map(({ source }) => source.name).join(", ");
  say(`${path} lists these servers: ${names}.`);
  say("To draft their tools, init must start them, with your rights and your variables.");
  if (!(await agreesTo("Do you trust this folder?")))
    throw new SetupError("Nothing was started or written. To guard the agent in every project, add --user.");
}

function isInstalled({ data }: ClientFile, { at }: ServerList, config: string): boolean {
  return Object.values(objectAt(data, at)).some((entry) => gatewayConfig(entry) === resolve(config));
}

function reportLosses(losses: readonly string[], installs: boolean): void {
  if (losses.length === 0) return;
  const lines = losses.map((loss) => `\n  ${loss}`).join("");
  if (installs) throw new SetupError(`Nothing was installed, since these settings would be lost:${lines}`);
  say(`These settings would be lost, so they stop --install:${lines}`);
}

/** What the client forbids or watches now, and would not once the policy serves its tools. */
export function lossesOf({ file, serverList, config, taken }: Takeover): string[] {
  const gateway = gatewayName(file, serverList);
  const losses = servedTools(config, taken).flatMap(([name, rules]) => {
    const { server, tool } = splitFrom(name, rules.from ?? "");
    const source = taken.find((each) => each.name === server)?.source;
    if (!source) return [];
    const access = source.access(tool);
    if (access === "off") return `${config} serves ${name}, which the client turns off. Remove it, or turn it on.`;
    if (mustAsk(access, rules) && rules.needsApproval !== true)
      return `${config} lets ${name} run, and the client asks first. Give it needsApproval: true.`;
    return serverList.client.obstacles?.({ server: source.name, tool }, { server: gateway, tool: name }) ?? [];
  });
  return [...new Set(losses)];
}

/** The tools of the policy that is there, or else of the one that would be drafted. */
function servedTools(config: string, taken: Takeover["taken"]): [string, ToolRules][] {
  if (isThere(config)) return Object.entries(readPolicy(config).written.tools);
  const { tools } = draftPolicy(taken, { base: dirname(resolve(config)), schemaUrl: "" });
  return tools.filter(({ served }) => served).map(({ name, rules }) => [name, rules]);
}

type ImportResult = SkippedServer | (ImportedServer & DraftServer);

async function startAll({ candidates, values }: ImportPlan, base: string): Promise<ImportResult[]> {
  if (candidates.length === 0) return [];
  mkdirSync(base, { recursive: true });
  say(`Starting ${candidates.map(({ source }) => source.name).join(", ")}`);
  const start = async (candidate: ImportedServer): Promise<ImportResult> => {
    try {
      return { ...candidate, tools: await listTools(candidate.name, candidate.entry, base, values) };
    } catch (error) {
      const unset = variablesIn(candidate.entry).filter((name) => values.variables.get(name)?.value === undefined);
      const advice = unset.length > 0 ? `\n  It may need ${unset.join(" and ")} to be set in this shell.` : "";
      return { name: candidate.source.name, reason: messageOf(error).replace(/^server \S+/, "it") + advice };
    }
  };
  const outcomes: ImportResult[] = [];
  const waiting = candidates.entries();
  let done = 0;
  const work = async (): Promise<void> => {
    for (const [at, candidate] of waiting) {
      const outcome = await start(candidate);
      outcomes[at] = outcome;
      const result = "tools" in outcome ? counted(outcome.tools.length, "tool") : "did not start";
      say(`[${++done}/${candidates.length}] ${candidate.source.name}: ${result}`);
    }
  };
  await Promise.all(Array.from({ length: STARTED_AT_ONCE }, work));
  return outcomes;
}

/** After a review: the servers that the policy holds, provided that none would get a variable meant for another. */
function matchPolicy({ candidates }: ImportPlan, config: string): ImportResult[] {
  const { servers = {} } = readPolicy(config).written;
  return candidates.map((candidate) => {
    const { name } = candidate.source;
    const server = own(servers, candidate.name);
    if (!server) return { name, reason: `${config} has no server ${candidate.name}` };
    const given = variablesIn(candidate.entry);
    const lacking = variablesIn(server).find((variable) => !given.includes(variable));
    if (lacking)
      throw new SetupError(`In ${config}, ${name} reads ${lacking}, which its entry does not give it. Add it there.`);
    return { ...candidate, tools: [] };
  });
}
