import type { Principal } from "../boundary/tool.ts";
import { isClosedValue } from "../kinds/closed-value.ts";
import { valuesAt } from "../schema/field-path.ts";
import { isObject, type Json, type JsonObject, own, type Path } from "../schema/json.ts";
import { Outline } from "../schema/outline.ts";
import { SetupError } from "../schema/setup-error.ts";
import { didYouMean } from "../schema/suggest.ts";

/** One `{{name}}`: a typed value, never text to splice. */
export interface Placeholder {
  readonly text: string;
  readonly source: "args" | "principal" | "secrets";
  readonly name: string;
}

export type Part = string | Placeholder;

/** What placeholders stand for in one call. */
export interface Values {
  readonly args: JsonObject;
  readonly principal: Principal;
  readonly secrets: Readonly<Record<string, string>>;
}

/** Gives `undefined` when an optional argument that it needs is absent. */
export type Render<T = Json> = (values: Values) => T | undefined;

const PLACEHOLDER = /\{\{\s*(?:(args|principal|secrets)\.)?([^\s{}]+)\s*\}\}/y;

export function parseTemplate(text: string, at: Path): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (let start = text.indexOf("{{"); start >= 0; start = text.indexOf("{{", from)) {
    PLACEHOLDER.lastIndex = start;
    const [written, source, name] = PLACEHOLDER.exec(text) ?? [];
    if (!written || !name)
      throw new SetupError("A placeholder is written {{name}}, {{principal.field}} or {{secrets.name}}.", at);
    parts.push(text.slice(from, start), {
      text: written,
      source: source === "principal" || source === "secrets" ? source : "args",
      name,
    });
    from = start + written.length;
  }
  return [...parts, text.slice(from)].filter((part) => part !== "");
}

/** Every placeholder in the strings of a value. */
export function placeholdersIn(value: Json, at: Path): Placeholder[] {
  if (typeof value === "string") return parseTemplate(value, at).filter((part) => typeof part !== "string");
  return typeof value === "object" && value !== null
    ? Object.values(value).flatMap((child) => placeholdersIn(child, at))
    : [];
}

export function valueFor({ source, name }: Placeholder, values: Values): Json | undefined {
  // A principal is copied as plain data when its conversation starts.
  return source === "principal"
    ? (valuesAt(values.principal, name.split("."))[0] as Json | undefined)
    : own<Json>(values[source], name);
}

/** Compiles the templates of one tool, and keeps track of what they use. */
export class Templates {
  readonly used: Placeholder[] = [];
  readonly args: Outline;
  readonly #secrets: readonly string[];

  constructor(schema: JsonObject, secrets: readonly string[]) {
    this.args = new Outline(schema);
    this.#secrets = secrets;
  }

  /** The parts of `text`, each placeholder known to exist. */
  parse(text: string, at: Path): Part[] {
    const parts = parseTemplate(text, at);
    for (const part of parts) {
      if (typeof part === "string") continue;
      if (part.source === "args") this.args.find([part.name], at);
      if (part.source === "secrets" && !this.#secrets.includes(part.name)) {
        throw new SetupError(
          `There is no secret named ${part.name}${didYouMean(part.name, this.#secrets) || ". Declare it under secrets."}`,
          at,
        );
      }
      this.used.push(part);
    }
    return parts;
  }

  /** Stops start-up unless the model can only put a closed value here. `place` finishes "… cannot stand in". */
  requireClosed(part: Part, place: string, at: Path): void {
    if (typeof part === "string" || part.source !== "args") return;
    if (isClosedValue(this.args.root, this.args.find([part.name], at).schema)) return;
    throw new SetupError(
      `${part.text} is not a closed value, so it cannot stand in ${place}. Declare it as an enum, a number with minimum 0, a date, a slug or a path.`,
      at,
    );
  }

  /** A JSON value whose strings may be placeholders. A member or item that needs an absent argument is left out. */
  json(value: Json, at: Path, inspect?: (placeholder: Placeholder, alone: boolean, at: Path) => void): Render {
    if (Array.isArray(value)) {
      const items = value.map((item, index) => this.json(item, [...at, index], inspect));
      return (values) => items.map((item) => item(values)).filter((item) => item !== undefined);
    }
    if (isObject(value)) {
      const members = Object.entries(value).map(
        ([key, child]) => [key, this.json(child, [...at, key], inspect)] as const,
      );
      return (values) =>
        Object.fromEntries(
          members.flatMap(([key, render]) => {
            const member = render(values);
            return member === undefined ? [] : [[key, member]];
          }),
        );
    }
    if (typeof value !== "string") return () => value;
    const parts = this.parse(value, at);
    for (const part of parts) if (typeof part !== "string") inspect?.(part, parts.length === 1, at);
    const [only] = parts;
    return parts.length === 1 && typeof only === "object" ? (values) => valueFor(only, values) : joined(parts);
  }
}

/** The parts as one string, each value written by `encode`. */
export function joined(parts: readonly Part[], encode: (text: string) => string = (text) => text): Render<string> {
  return (values) => {
    let text = "";
    for (const part of parts) {
      const value = typeof part === "string" ? part : valueFor(part, values);
      if (value === undefined || value === null) return undefined;
      text += typeof part === "string" ? part : encode(typeof value === "string" ? value : JSON.stringify(value));
    }
    return text;
  };
}
