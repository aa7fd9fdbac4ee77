import { isObject, type Json, own, type Path } from "../schema/json.ts";
import { SetupError } from "../schema/setup-error.ts";

const VARIABLE = /\$(\$?)\{(?!\{)([^}]*)\}/g;

/** Replaces each `${NAME}` in the strings of `value` from the environment. `$${NAME}` stands for the text itself. */
export function expandVariables(value: Json, at: Path, seen?: (text: string, at: Path, name: string) => void): Json {
  if (Array.isArray(value)) return value.map((item, index) => expandVariables(item, [...at, index], seen));
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, expandVariables(child, [...at, key], seen)]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (written, escaped: string, name: string) => {
    if (escaped) return written.slice(1);
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new SetupError(`${written} is not a variable. Write \${NAME}, or $${written} for the text itself.`, at);
    }
    const text = own(process.env, name);
    if (text === undefined)
      throw new SetupError(
        `The environment variable ${name} is not set. Set it, or write $${written} for the text itself.`,
        at,
      );
    if (text.includes("{{") && at[0] === "tools")
      throw new SetupError(
        `The value of ${name} holds "{{", which would be read as a placeholder. Pass it as a secret.`,
        at,
      );
    seen?.(text, at, name);
    return text;
  });
}
