import { join, resolve } from "node:path";
import type { BoundaryOptions } from "../boundary/boundary.ts";
import { checkSources } from "../boundary/origins.ts";
import { localPrincipal } from "../boundary/principal.ts";
import { Secrets } from "../boundary/secrets.ts";
import type { Principal, Tool } from "../boundary/tool.ts";
import { Toolbox } from "../boundary/toolbox.ts";
import { protect } from "../kinds/path.ts";
import { below, messageOf, SetupError } from "../schema/setup-error.ts";
import { within } from "../wire/shutdown.ts";
import { localAction, requireOneAction } from "./actions/choose.ts";
import { openDatabases } from "./actions/sql.ts";
import { entriesOf, splitFrom } from "./entries.ts";
import { localTool } from "./local-tool.ts";
import { offersOf } from "./offers.ts";
import { type PolicyFile, readPolicy, storageOf } from "./read.ts";
import { PolicyResources } from "./resources.ts";
import { RunningServer } from "./server.ts";
import { UpstreamTool } from "./upstream-tool.ts";
import { withVariables } from "./variables.ts";

export const LOCK_FILE = "toolbound.lock";

/** How long the servers that have started wait for those that have not, when someone is waiting to be served. */
const PATIENCE_MS = 10_000;

export interface PolicyOptions extends BoundaryOptions {
  readonly principal: Principal;
}

export interface LoadOptions {
  /** Starts only the server of this tool. The others start when they are first called. */
  readonly only?: string | undefined;
  /** Does not wait long for one slow server once another is up. Its tools appear when it has started. */
  readonly impatient?: boolean | undefined;
}

/**
 * Reads a policy, starts its servers and gives the options for `createBoundary`. A mistake rejects with its file and
 * line. Closing the boundary ends the servers.
 *
 * @example
 * const options = await loadPolicy("toolbound.yaml");
 * const chat = createBoundary(options).conversation({ principal: options.principal });
 */
export function loadPolicy(file: string): Promise<PolicyOptions> {
  return openPolicy(file, {});
}

/** `loadPolicy`, with the choices that commands need. */
export async function openPolicy(file: string, options: LoadOptions): Promise<PolicyOptions> {
  const read = readPolicy(file);
  const resources = new PolicyResources();
  try {
    return await open(read, resources, options);
  } catch (error) {
    await resources.close();
    throw error instanceof SetupError ? new SetupError(resources.redactor.redact(error.message)) : error;
  }
}

async function open(
  read: PolicyFile,
  resources: PolicyResources,
  { only, impatient }: LoadOptions,
): Promise<PolicyOptions> {
  const { source, written } = read;
  const { folder } = source;
  protect(resolve(source.file));
  protect(join(folder, LOCK_FILE));
  const policy = source.locating(() => withVariables(written, resources.redactor));
  const secrets = Object.fromEntries(
    Object.entries(policy.secrets ?? {}).map(([name, from]) => [
      name,
      "file" in from ? { file: resolve(folder, from.file) } : from,
    ]),
  );
  // Made here too, so that a mistake has its line and a server's first words are redacted.
  source.locating(() => new Secrets(secrets, resources.redactor));
  const storage = storageOf(read);

  const servers = source.locating(
    () =>
      new Map(
        Object.entries(policy.servers ?? {}).map(([name, rules]) => [
          name,
          new RunningServer(name, rules, folder, resources),
        ]),
      ),
  );
  const offers = source.locating(() => offersOf([...servers.values()]));
  const databases = source.locating(() => openDatabases(policy.databases ?? {}, folder, resources));
  const tools = source.locating(() =>
    entriesOf(policy, written, folder).map((entry): Tool | UpstreamTool => {
      requireOneAction(entry);
      const from = entry.rules.from === undefined ? undefined : splitFrom(entry.name, entry.rules.from);
      const server = from && servers.get(from.server);
      return server
        ? new UpstreamTool(entry, server, from.tool)
        : localTool(entry, (site) => localAction(site, databases));
    }),
  );

  const upstream = tools.filter((tool) => tool instanceof UpstreamTool);
  const needed = upstream.filter(
    ({ name }) => only === undefined || name === only || !Object.hasOwn(policy.tools, only),
  );
  await startAll(new Set(needed.map(({ server }) => server)), impatient === true);
  source.locating(() => {
    for (const tool of upstream) {
      tool.open((error) =>
        resources.note(
          tool.name,
          `is withheld: ${source.describe(error instanceof SetupError ? error.at : [], messageOf(error))}`,
        ),
      );
    }
    const toolbox = new Toolbox(tools);
    const [names, available] = [toolbox.names(), toolbox.list()];
    for (const tool of available) below(["tools", tool.name], () => checkSources(tool, names, available));
  });
  const { retries, ignoreKeys, principal = localPrincipal() } = policy;
  return { tools, offers, ...storage, secrets, retries, ignoreKeys, principal, resources };
}

async function startAll(servers: ReadonlySet<RunningServer>, impatient: boolean): Promise<void> {
  const starts = [...servers].map((server) => server.start());
  const all = Promise.all(starts);
  const oneIsUp = impatient ? starts.map(async (started) => (await started) || all) : [];
  await Promise.race([all, ...oneIsUp]);
  await within(PATIENCE_MS, all);
}
