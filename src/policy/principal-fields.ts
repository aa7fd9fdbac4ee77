import { placeholdersIn } from "../actions/template.ts";
import { own } from "../schema/json.ts";
import { splitFrom } from "./entries.ts";
import type { Policy } from "./shape.ts";
import { mapStrings } from "./strings.ts";

/** The fields of the principal without which a tool's calls are denied. Some stand in its server's or database's entry. */
export function principalFields({ tools, servers = {}, databases = {} }: Policy, name: string): string[] {
  const rules = own(tools, name);
  if (!rules) return [];
  const { from, sql, exec, stdin, env, http, file, set, authorize, needsApproval } = rules;
  const server = from === undefined ? undefined : own(servers, splitFrom(name, from).server);
  const database = sql && own(databases, sql.database);
  const session = [sql?.role ?? database?.role, { ...database?.settings, ...sql?.settings }];

  const fields = new Set([authorize, needsApproval].flatMap((rule) => (typeof rule === "string" ? readBy(rule) : [])));
  mapStrings([sql?.query, session, exec, stdin, env, http, file, set, server?.set, server?.headers], (text) => {
    for (const { source, name } of placeholdersIn(text, [])) if (source === "principal") fields.add(name);
    return text;
  });
  return [...fields];
}

/** Those that a CEL rule reads without first asking whether they are there. */
function readBy(rule: string): string[] {
  const read = [...rule.matchAll(/(?<![\w."'])principal\.(\w+)\b(?!\()/g)].map(([, field = ""]) => field);
  return read.filter(
    (field) => !new RegExp(`has\\(\\s*principal\\.${field}\\b|${field}["']\\s+in\\s+principal`).test(rule),
  );
}
