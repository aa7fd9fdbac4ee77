import { Upstream } from "../actions/upstream/upstream.ts";
import { explain } from "../boundary/failure.ts";
import type { JsonObject } from "../schema/json.ts";
import type { Server } from "./shape.ts";

export interface ServerEvents {
  /** For the log, and for whoever watches standard error. */
  note(source: string, message: string): void;
  stderr(source: string, line: string): void;
}

/** One entry of `servers`, running: its connection, and the tool definitions that it gave last. */
export class RunningServer {
  readonly name: string;
  readonly rules: Server;
  readonly upstream: Upstream;
  definitions: readonly JsonObject[] | undefined;
  /** Why the last start failed. */
  failure: string | undefined;
  readonly #listeners: (() => void)[] = [];
  readonly #events: ServerEvents;

  constructor(name: string, rules: Server, folder: string, events: ServerEvents) {
    this.name = name;
    this.rules = rules;
    this.#events = events;
    const { command, args = [], env = {} } = rules;
    this.upstream = new Upstream(
      name,
      { command, args: [...args], env, cwd: folder },
      {
        onNote: (message) => events.note(name, message),
        onStderr: (line) => events.stderr(name, line),
        onTools: (definitions) => {
          this.definitions = definitions;
          for (const listener of this.#listeners) listener();
        },
      },
    );
  }

  /** Starts the server unless it is running, and tells whether it is now. */
  async start(): Promise<boolean> {
    try {
      await this.upstream.start();
      this.failure = undefined;
    } catch (error) {
      const failure = explain(error instanceof Error ? (error.cause ?? error) : error);
      if (this.failure === undefined)
        this.#events.note(this.name, `could not start, so its tools are unavailable: ${failure}`);
      this.failure = failure;
    }
    return this.failure === undefined;
  }

  watch(listener: () => void): void {
    this.#listeners.push(listener);
  }
}
