import { requireName } from "../boundary/make.ts";
import { type JsonObject, own, type Path } from "../schema/json.ts";
import { below, SetupError } from "../schema/setup-error.ts";
import { didYouMean } from "../schema/suggest.ts";
import type { Policy, ServerRules, ToolRules } from "./shape.ts";
import type { Entry } from "./tool.ts";

const ACTIONS = ["from", "sql", "exec", "http", "file"] as const;

/** The server and the upstream name in `from`. */
export function splitFrom(name: string, from: string): { server: string; tool: string } {
  const [server = "", ...rest] = from.split("/");
  return { server, tool: rest.join("/") || name };
}

/** The tools of a policy, each with its server's defaults. `written` is the policy before its variables were read. */
export function entriesOf(policy: Policy, written: Policy, base: string): Entry[] {
  const secrets = Object.keys(policy.secrets ?? {});
  return Object.entries(policy.tools).map(([name, rules]) => {
    const at = ["tools", name];
    below(at, () => requireName(name));
    requireOneAction(rules, at);
    const serverName = rules.from === undefined ? undefined : splitFrom(name, rules.from).server;
    const serverIn = ({ servers = {} }: Policy): ServerRules =>
      serverName === undefined ? {} : (own(servers, serverName) ?? unknownServer(serverName, servers, name));
    const { input, set } = serverIn(written);
    const declared = {
      ...withDefaults(own(written.tools, name) ?? rules, serverIn(written)),
      ...((input ?? set) && { server: { input, set } }),
    };
    return { name, rules: withDefaults(rules, serverIn(policy)), declared: asJson(declared), at, base, secrets };
  });
}

function withDefaults(rules: ToolRules, server: ServerRules): ToolRules {
  return {
    ...rules,
    output: (server.output ?? rules.output) && { ...server.output, ...rules.output },
    afterUntrusted: rules.afterUntrusted ?? (rules.effect === "write" ? server.afterUntrusted : undefined),
  };
}

function unknownServer(server: string, servers: object, tool: string): never {
  const advice = didYouMean(server, Object.keys(servers)) || ". Declare it under servers.";
  throw new SetupError(`There is no server named ${server}${advice}`, ["tools", tool, "from"]);
}

const asJson = (value: object): JsonObject => JSON.parse(JSON.stringify(value));

/** Stops start-up unless the tool has exactly one action. */
function requireOneAction(rules: ToolRules, at: Path): void {
  const [first, second] = ACTIONS.filter((action) => rules[action] !== undefined);
  if (!first) throw new SetupError("A tool needs an action: from, sql, exec, http or file.", at);
  if (second)
    throw new SetupError(`A tool has one action, and this one has ${first} and ${second}. Make it two tools.`, [
      ...at,
      second,
    ]);
  const stray = (["stdin", "env"] as const).find((key) => rules[key] !== undefined);
  if (stray && !Array.isArray(rules.exec)) {
    throw new SetupError(
      rules.exec ? `Move ${stray} into exec, beside command.` : `${stray} only applies to a tool with exec. Remove it.`,
      [...at, stray],
    );
  }
}
