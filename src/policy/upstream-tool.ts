import { sensitiveFields } from "../boundary/annotations.ts";
import { Failure, ToolError } from "../boundary/failure.ts";
import { notRun, Refusal } from "../boundary/rejection.ts";
import type { Tool } from "../boundary/tool.ts";
import type { LiveTool } from "../boundary/toolbox.ts";
import type { FieldPath } from "../schema/field-path.ts";
import { sameJson } from "../schema/fingerprint.ts";
import { isObject, type JsonObject } from "../schema/json.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { didYouMean } from "../schema/suggest.ts";
import { reveal } from "../schema/visible.ts";
import { narrow } from "./from.ts";
import { readInputs } from "./inputs.ts";
import { relativizer } from "./locating.ts";
import type { RunningServer } from "./server.ts";
import { assemble, type Entry } from "./tool.ts";

/** A `from` tool. It is built again whenever upstream's definition changes, and withheld while that fails. */
export class UpstreamTool implements LiveTool {
  readonly name: string;
  readonly server: RunningServer;
  readonly upstreamName: string;
  readonly sensitive: readonly FieldPath[];
  current: Tool | Refusal;
  /** The upstream definition that `current` was built from. */
  definition: JsonObject | undefined;
  readonly #entry: Entry;
  readonly #listeners: (() => void)[] = [];
  readonly #down: Refusal;

  constructor(entry: Entry, server: RunningServer, upstreamName: string) {
    this.name = entry.name;
    this.server = server;
    this.upstreamName = upstreamName;
    this.#entry = entry;
    // Reading the rules now also finds their mistakes while the server is down.
    const rules = [
      ...readInputs(server.rules.input, entry.base, ["servers", server.name, "input"]),
      ...readInputs(entry.rules.input, entry.base, [...entry.at, "input"]),
    ];
    this.sensitive = rules.flatMap(({ field, schema }) => (sensitiveFields(schema).length > 0 ? [field] : []));
    const { rejection } = notRun("unavailable", entry.name, "its server is not running. Try again shortly.");
    this.#down = new Refusal({ ...rejection, retry: true });
    this.current = this.#down;
  }

  /** Builds the tool for the first time, when a mistake is still the policy's. Later ones only withhold it. */
  open(onWithheld: (error: unknown) => void): void {
    this.#refresh();
    this.server.watch(() => {
      const before = this.current;
      try {
        this.#refresh();
      } catch (error) {
        const why = "its server has changed it, and it is withheld until a person has reviewed that. Tell the person.";
        this.current = notRun("tool_changed", this.name, why, messageOf(error));
        onWithheld(error);
      }
      if (this.current !== before) for (const listener of this.#listeners) listener();
    });
  }

  ready(): Tool | Refusal | Promise<Tool | Refusal> {
    if (this.server.upstream.running) return this.current;
    return this.server
      .start()
      .then((started) => (started ? this.current : new Refusal(this.#down.rejection, this.server.failure)));
  }

  watch(listener: () => void): void {
    this.#listeners.push(listener);
  }

  #refresh(): void {
    const { definitions, name } = this.server;
    if (!definitions) return;
    const matches = definitions.filter((each) => each.name === this.upstreamName);
    const definition = matches.length === 1 ? matches[0] : undefined;
    if (this.current !== this.#down && sameJson(definition, this.definition)) return;
    this.definition = definition;
    if (!definition) {
      const near = didYouMean(
        this.upstreamName,
        definitions.map((each) => String(each.name)),
      );
      const problem =
        matches.length > 1
          ? `lists ${this.upstreamName} more than once, so it cannot be served.`
          : `has no tool named ${this.upstreamName}${near || ". Check its name in the server's documentation."}`;
      throw new SetupError(`The server ${name} ${problem}`, [...this.#entry.at, "from"]);
    }
    this.current = this.#build(definition);
  }

  #build(definition: JsonObject): Tool {
    const { rules, at, base, secrets } = this.#entry;
    const { name, upstream } = this.server;
    const { message, located, ...input } = narrow(definition, rules, this.server.rules, base, {
      tool: at,
      server: ["servers", name],
      secrets,
    });
    const relative = relativizer(located, base);
    const { title, description, annotations } = definition;
    const retold = (error: unknown): never => {
      throw error instanceof ToolError ? new ToolError(relative(error.message), { cause: error.cause }) : error;
    };
    return assemble(this.#entry, {
      ...input,
      upstream: definition,
      // Upstream's title is for its own tool, which a renamed one no longer is.
      title: typeof title === "string" && this.name === this.upstreamName ? reveal(title) : undefined,
      description: typeof description === "string" ? reveal(description) : "",
      annotations: isObject(annotations) ? annotations : undefined,
      run: (args, context) => {
        if (this.definition !== definition)
          throw new Failure("unavailable", "no", "its server changed it during the call.");
        const { principal, secrets } = context;
        return upstream.call(this.upstreamName, message({ args, principal, secrets }), context).catch(retold);
      },
    });
  }
}
