import { placeholdersIn, Templates } from "../actions/template.ts";
import { compileInput } from "../boundary/input.ts";
import type { Tool } from "../boundary/tool.ts";
import { kindKeywords } from "../kinds/kind.ts";
import { compile } from "../schema/compile.ts";
import { type FieldPath, formatPath, parseField } from "../schema/field-path.ts";
import { isObject, type JsonObject, own, type Path } from "../schema/json.ts";
import { normalize } from "../schema/normalize.ts";
import { Outline } from "../schema/outline.ts";
import { below, SetupError } from "../schema/setup-error.ts";
import { IN_PLACE } from "../schema/walk.ts";
import { type Forwarding, forwarding, type Setting } from "./forward.ts";
import { type InputRule, type Located, POLICY_DEFAULT, readInputs } from "./inputs.ts";
import { demanding, UPSTREAM_LACKS, withArgument, withoutArgument, withoutExtensions, withRule } from "./reshape.ts";
import type { ServerRules, ToolRules } from "./shape.ts";

/** Where a tool and its server stand in the policy, and the secrets that it declares. */
export interface Surroundings {
  readonly tool: Path;
  readonly server: Path;
  readonly secrets: readonly string[];
}

export interface Narrowed extends Pick<Tool, "schema" | "check" | "outputSchema">, Pick<Forwarding, "message"> {
  readonly templates: Templates;
  readonly located: readonly Located[];
}

const UNSCOPED = "Every tool of this server must take it, unless the tool says unscoped: true.";

/** Applies a tool's and its server's rules to an upstream definition. It throws when the tool cannot be served. */
export function narrow(
  definition: JsonObject,
  rules: ToolRules,
  server: ServerRules,
  base: string,
  at: Surroundings = { tool: [], server: [], secrets: [] },
): Narrowed {
  const upstream = upstreamSchema(definition.inputSchema, "input", at.tool);
  const described = isObject(definition.outputSchema) && !rules.output?.schema;
  const outputSchema = described ? upstreamSchema(definition.outputSchema, "output", at.tool) : undefined;
  const outline = new Outline(upstream);

  /** Whether the tool has an argument that its server's entry names. */
  function inScope(field: FieldPath): boolean {
    if (field.reduce((place: Outline | undefined, step) => place?.child(step), outline)) return true;
    if (rules.unscoped) return false;
    throw new SetupError(
      `${UPSTREAM_LACKS} ${formatPath(field)}, which ${formatPath(at.server) || "its server"} confines. ${UNSCOPED}`,
      at.tool,
    );
  }

  const shared = settingsOf(server, at.server).filter(({ name }) => inScope([name]));
  const settings = [...shared, ...settingsOf(rules, at.tool)];
  const twice = settings.find(({ name }, index) => settings.findIndex((other) => other.name === name) < index);
  if (twice)
    throw new SetupError(`The server's entry already sets ${twice.name}, and a tool cannot override it.`, twice.at);
  const isSet = (name: unknown): boolean => settings.some((setting) => setting.name === name);
  const used = new Set(
    settings
      .flatMap(({ value, at }) => placeholdersIn(value, at))
      .flatMap(({ source, name }) => (source === "args" ? [name] : [])),
  );
  const isNew = ({ field: [name, ...deeper] }: InputRule): boolean =>
    typeof name === "string" && deeper.length === 0 && used.has(name) && (isSet(name) || !outline.child(name));

  const serverRules = readInputs(server.input, base, [...at.server, "input"]).filter(
    (rule) => isNew(rule) || inScope(rule.field),
  );
  const toolRules = readInputs(rules.input, base, [...at.tool, "input"]);
  const hidden = (rules.hide ?? []).map((text, index) => parseField(text, [...at.tool, "hide", index]));

  // A server's rule on a value that the tool sets or locates is checked on the message that goes upstream.
  const overtaken = (rule: InputRule): boolean =>
    Object.hasOwn(rules.set ?? {}, String(rule.field[0])) ||
    rule.located.some((one) =>
      toolRules.some(({ located }) => located.some(({ field }) => formatPath(field) === formatPath(one.field))),
    );
  const onMessage = serverRules.filter(overtaken);
  const onArguments = [...serverRules.filter((rule) => !onMessage.includes(rule)), ...toolRules].sort(
    (a, b) => a.field.length - b.field.length,
  );

  let schema = upstream;
  for (const { name, at } of settings) schema = withoutArgument(schema, [name], "set", at);
  const added = new Set<string>();
  const stated = new Set(onArguments.filter(({ presence }) => presence).map(({ field }) => formatPath(field)));
  for (const rule of onArguments) {
    const name = String(rule.field[0]);
    if (isNew(rule) && !added.has(name)) {
      added.add(name);
      schema = withArgument(schema, rule);
    } else if (isSet(name) && !added.has(name)) {
      throw new SetupError(
        `${name} is set, so the model cannot send it. Remove this rule, or use {{${name}}} in set.`,
        rule.at,
      );
    } else schema = withRule(schema, rule, stated);
  }
  for (const [index, field] of hidden.entries())
    schema = withoutArgument(schema, field, "hide", [...at.tool, "hide", index]);

  const templates = new Templates(schema, at.secrets);
  const located = onArguments.flatMap((rule) => rule.located);
  const { message, conform } = forwarding({
    upstream,
    settings,
    added,
    located,
    onMessage,
    templates,
    reshaped: !isPlain(upstream, [...hidden, ...onArguments.map(({ field }) => field)]),
  });
  // Through a union or a map, a value might reach a field by a branch that does not declare it, so the rules also stand alone.
  const alone = [
    ...onArguments.map(({ field, schema }) => ({ field, schema })),
    ...[...hidden, ...settings.filter(({ name }) => !added.has(name)).map(({ name }) => [name])].map((field) => ({
      field,
      schema: false,
    })),
  ]
    .filter(({ field }) => !isPlain(upstream, [field]))
    .map(({ field, schema }) => demanding(field, schema));
  const backstop = alone.length > 0 ? compile({ allOf: alone }, { keywords: kindKeywords }) : undefined;
  const refine = (args: JsonObject): ReturnType<typeof conform> => {
    const issues = backstop?.(args) ?? [];
    return issues.length > 0 ? issues : conform(args);
  };
  const input = below(at.tool, () => compileInput(schema, { defaultKeyword: POLICY_DEFAULT, refine }));
  return {
    ...input,
    outputSchema,
    message,
    templates,
    located: [...located, ...onMessage.flatMap((rule) => rule.located)],
  };
}

function upstreamSchema(schema: unknown, side: "input" | "output", at: Path): JsonObject {
  try {
    if (!isObject(schema)) throw new SetupError("there is none");
    return withoutExtensions(normalize(schema));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const remedy = side === "input" ? "so the tool cannot be served" : "so the tool needs an output.schema of its own";
    throw new SetupError(`Upstream's ${side} schema cannot be enforced, ${remedy}: ${error.message}`, [...at, "from"]);
  }
}

function settingsOf({ set = {} }: ServerRules, at: Path): Setting[] {
  return Object.entries(set).map(([name, value]) => ({ name, value, at: [...at, "set", name] }));
}

/** Whether the fields are plain members of a root that says nothing about its members as a whole. */
function isPlain(root: JsonObject, fields: readonly FieldPath[]): boolean {
  const whole = (keyword: string): boolean =>
    IN_PLACE.has(keyword) || /^(pattern|min|max|unevaluated)Properties$|^dependentRequired$/.test(keyword);
  return (
    fields.every((field) => field.length === 1) &&
    !Object.keys(root).some(whole) &&
    !isObject(own(root, "additionalProperties"))
  );
}
