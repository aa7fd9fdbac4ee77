import { join, resolve } from "node:path";
import type { AuditOption } from "../audit/open.ts";
import type { BoundaryOptions } from "../boundary/boundary.ts";
import { localPrincipal } from "../boundary/principal.ts";
import type { Principal } from "../boundary/tool.ts";
import { protect } from "../kinds/path.ts";
import { parseDuration } from "../schema/duration.ts";
import type { JsonObject } from "../schema/json.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { didYouMean } from "../schema/suggest.ts";
import { visible } from "../schema/visible.ts";
import { asPolicy, type PolicyFile, readPolicy } from "./read.ts";
import { RunningServer } from "./server.ts";
import type { Policy } from "./shape.ts";
import { UpstreamTool } from "./upstream-tool.ts";
import { expandVariables } from "./variables.ts";

export interface PolicyOptions extends BoundaryOptions {
  readonly principal: Principal;
}

export function storageOf({ source, written }: PolicyFile): { state: string; audit: AuditOption | undefined } {
  return source.locating(() => {
    const { state = ".toolbound", audit = {} } = asPolicy(
      expandVariables(JSON.parse(JSON.stringify({ state: written.state, audit: written.audit })), []),
    );
    const { folder, stdout, key, keep } =
      typeof audit === "string" ? { folder: audit, stdout: undefined, key: undefined, keep: undefined } : audit;
    const local = state === "memory" ? state : resolve(source.folder, state);
    const keepMs = keep === undefined ? undefined : parseDuration(keep, ["audit", "keep"]);
    const log = resolve(source.folder, folder ?? join(state === "memory" ? ".toolbound" : state, "audit"));
    return { state: local, audit: stdout ? { stdout, key } : { folder: log, key, keepMs } };
  });
}

export async function loadPolicy(file: string): Promise<PolicyOptions> {
  const read = readPolicy(file);
  const { source, written } = read;
  const policy: Policy = source.locating(() => asPolicy(expandVariables(written as unknown as JsonObject, [])));
  protect(resolve(file));
  protect(join(source.folder, "toolbound.lock"));
  const stderr = (name: string, line: string): void => console.error(visible(`${name}: ${line}`));
  const servers = new Map(
    Object.entries(policy.servers ?? {}).map(([name, rules]) => [
      name,
      new RunningServer(name, rules, source.folder, { note: stderr, stderr }),
    ]),
  );
  const tools = source.locating(() =>
    Object.entries(policy.tools).map(([name, rules]) => {
      const [serverName = "", ...rest] = (rules.from ?? "").split("/");
      const server = servers.get(serverName);
      if (!server)
        throw new SetupError(`There is no server named ${serverName}${didYouMean(serverName, servers.keys())}`, [
          "tools",
          name,
          "from",
        ]);
      return new UpstreamTool(
        { name, rules, at: ["tools", name], base: source.folder, secrets: [] },
        server,
        rest.join("/") || name,
      );
    }),
  );
  const onClose = async (): Promise<void> =>
    void (await Promise.all([...servers.values()].map(({ upstream }) => upstream.close())));
  try {
    await Promise.all([...servers.values()].map((server) => server.start()));
    for (const tool of tools) source.locating(() => tool.open((error) => stderr(tool.name, messageOf(error))));
  } catch (error) {
    await onClose();
    throw error;
  }
  return {
    tools,
    ...storageOf(read),
    retries: policy.retries,
    principal: policy.principal ?? localPrincipal(),
    onClose,
  };
}
