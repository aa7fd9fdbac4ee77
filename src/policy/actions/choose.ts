import { compileExec } from "../../actions/exec/exec.ts";
import { compileHttp, type HttpOptions } from "../../actions/http/http.ts";
import type { Tool } from "../../boundary/tool.ts";
import { below, SetupError } from "../../schema/setup-error.ts";
import type { ActionSite } from "../local-tool.ts";
import type { Entry } from "../tool.ts";
import { fileAction } from "./file.ts";
import { type openDatabases, sqlAction } from "./sql.ts";

const ACTIONS = ["from", "sql", "exec", "http", "file"] as const;
const CHANGING_METHODS: readonly unknown[] = ["PUT", "PATCH", "DELETE"];

/** Stops start-up unless the tool has exactly one action. */
export function requireOneAction({ rules, at }: Entry): void {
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

/** The `run` of a tool that has no `from`. */
export function localAction(site: ActionSite, databases: Awaited<ReturnType<typeof openDatabases>>): Tool["run"] {
  const { entry, templates } = site;
  const { sql, exec, stdin, env, http, file = {} } = entry.rules;
  if (sql) return sqlAction(site, sql, databases);
  if (http) return below(["http"], () => httpAction(site, http));
  if (!exec) return fileAction(site, file);
  return Array.isArray(exec)
    ? compileExec({ command: exec, stdin, env }, templates, entry.base, (key) => [key === "command" ? "exec" : key])
    : compileExec(exec, templates, entry.base, (key) => ["exec", key]);
}

function httpAction({ entry, templates }: ActionSite, options: HttpOptions): Tool["run"] {
  if (entry.rules.effect === "read" && CHANGING_METHODS.includes(options.method)) {
    throw new SetupError(`A ${options.method} changes something. Give the tool effect: write.`, ["method"]);
  }
  return compileHttp(options, templates);
}
