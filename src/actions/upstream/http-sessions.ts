import type { Dispatcher } from "undici";
import { Recent } from "../../boundary/recent.ts";
import { isObject, type JsonObject } from "../../schema/json.ts";
import { within } from "../../wire/shutdown.ts";
import { parseMessage } from "./connection.ts";
import { Exchange, type Session } from "./http-exchange.ts";
import { Unanswered } from "./transport.ts";

const MOST_SESSIONS = 4096;
const OPEN_MS = 30_000;
const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };

/** The version in an answer to `initialize`. */
export function agreedVersion(text: string): string | undefined {
  const result = parseMessage(text)?.result;
  return isObject(result) && typeof result.protocolVersion === "string" ? result.protocolVersion : undefined;
}

/** A session for each principal, since a server may keep state in one, or tie it to the token that opened it. */
export class Sessions {
  readonly #agent: Dispatcher;
  readonly #hello: JsonObject;
  readonly #open = new Recent<Promise<Session>>(MOST_SESSIONS);

  /** `hello` is the `initialize` that opened the server. */
  constructor(agent: Dispatcher, hello: JsonObject) {
    this.#agent = agent;
    this.#hello = hello;
  }

  of(owner: string, url: URL, headers: Record<string, string>): Promise<Session> {
    const known = this.#open.get(owner);
    if (known) return known;
    const opening = this.#initialize({ url }, headers).catch((cause: unknown) => {
      this.forget(owner);
      throw new Unanswered(cause instanceof Unanswered ? cause.message : "did not open a session", "no", { cause });
    });
    this.#open.set(owner, opening);
    return opening;
  }

  forget(owner: string): void {
    this.#open.delete(owner);
  }

  async #initialize(session: Session, headers: Record<string, string>): Promise<Session> {
    const post = async (message: JsonObject): Promise<void> => {
      const exchange = new Exchange(this.#agent, session, headers, {
        onMessage(text) {
          session.version ??= agreedVersion(text);
        },
        waiting: () => session.version === undefined,
      });
      const posted = exchange.post(message);
      if (await within(OPEN_MS, posted)) return posted;
      exchange.abandon();
      throw new Error(`it gave no answer within ${OPEN_MS / 1000} s`);
    };
    await post(this.#hello);
    await post(INITIALIZED);
    return session;
  }
}
