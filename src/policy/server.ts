import { Upstream } from "../actions/upstream/upstream.ts";
import { explain } from "../boundary/failure.ts";
import type { JsonObject } from "../schema/json.ts";
import type { PolicyResources } from "./resources.ts";
import type { Server } from "./shape.ts";
import { UriPatterns } from "./uri-patterns.ts";

/** One entry of `servers`, running: its connection, and the tool definitions that it gave last. */
export class RunningServer {
  readonly name: string;
  readonly rules: Server;
  readonly upstream: Upstream;
  /** Its resources that the policy lists. */
  readonly uris: UriPatterns;
  definitions: readonly JsonObject[] | undefined;
  /** Why the last start failed. */
  failure: string | undefined;
  readonly #listeners: (() => void)[] = [];
  readonly #resources: PolicyResources;

  constructor(name: string, rules: Server, folder: string, resources: PolicyResources) {
    this.name = name;
    this.rules = rules;
    this.uris = new UriPatterns(rules.resources ?? [], ["servers", name, "resources"]);
    this.#resources = resources;
    const { command, args = [], env = {} } = rules;
    this.upstream = new Upstream(
      name,
      { command, args: [...args], env, cwd: folder },
      {
        onNote: (message) => resources.note(name, message),
        onStderr: (line) => resources.print(name, line),
        onTools: (definitions) => {
          this.definitions = definitions;
          for (const listener of this.#listeners) listener();
        },
      },
    );
    resources.onClose(() => this.upstream.close());
  }

  /** Starts the server unless it is running, and tells whether it is now. */
  async start(): Promise<boolean> {
    try {
      await this.upstream.start();
      this.failure = undefined;
    } catch (error) {
      const failure = explain(error instanceof Error ? (error.cause ?? error) : error);
      if (this.failure === undefined) this.#resources.note(this.name, `its tools are unavailable: ${failure}`);
      this.failure = failure;
    }
    return this.failure === undefined;
  }

  watch(listener: () => void): void {
    this.#listeners.push(listener);
  }
}
