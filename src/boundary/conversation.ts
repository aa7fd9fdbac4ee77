import { randomUUID } from "node:crypto";
import { SetupError } from "../schema/setup-error.ts";
import { didYouMean } from "../schema/suggest.ts";
import { type CallOptions, type Chat, type Core, call } from "./call.ts";
import type { Outcome } from "./rejection.ts";
import type { Principal, Tool } from "./tool.ts";

export interface ConversationOptions {
  /** Your own name for the conversation. The same id and principal continue it; without an id it is a new one. */
  readonly id?: string | undefined;
  readonly principal?: Principal | undefined;
  /** The only tools that this conversation can list or call. */
  readonly tools?: readonly string[] | undefined;
}

/** One model context, acting for one principal. Every call goes through here, whatever its door. */
export class Conversation {
  readonly #chat: Chat;

  constructor(core: Core, { id = randomUUID(), principal = { id: "" }, tools }: ConversationOptions) {
    const names = core.toolbox.names();
    for (const name of tools ?? [])
      if (!names.includes(name)) throw new SetupError(`There is no tool named ${name}${didYouMean(name, names)}`);
    this.#chat = {
      core,
      id,
      key: JSON.stringify([principal.id, id]),
      principal,
      principalJson: JSON.stringify(principal),
      scope: tools && new Set(tools),
    };
  }

  tools(): Tool[] {
    return this.#chat.core.toolbox.list(this.#chat.scope);
  }

  call(name: string, args?: unknown, options: CallOptions = {}): Promise<Outcome> {
    return call(this.#chat, name, args, options);
  }

  async startTurn(_text: string): Promise<void> {
    this.#chat.core.retries.forget(this.#chat.key);
  }
}
