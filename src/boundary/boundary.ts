import { join } from "node:path";
import { type AuditOption, openLog } from "../audit/open.ts";
import type { Core } from "./call.ts";
import { Conversation, type ConversationOptions } from "./conversation.ts";
import { Retries } from "./retries.ts";
import type { Tool } from "./tool.ts";
import { type LiveTool, Toolbox } from "./toolbox.ts";

export interface BoundaryOptions {
  readonly tools: readonly (Tool | LiveTool)[];
  readonly state: string;
  readonly audit?: AuditOption | undefined;
  readonly retries?: number | undefined;
  readonly onClose?: () => Promise<void>;
}

export class Boundary {
  readonly #core: Core;
  readonly #options: BoundaryOptions;

  constructor(options: BoundaryOptions) {
    this.#options = options;
    const log = openLog(options.audit ?? (options.state === "memory" ? undefined : join(options.state, "audit")));
    this.#core = { toolbox: new Toolbox(options.tools), retries: new Retries(options.retries ?? 2, Date.now), log };
  }

  conversation(options: ConversationOptions = {}): Conversation {
    return new Conversation(this.#core, options);
  }

  onToolsChanged(listener: () => void): () => void {
    return this.#core.toolbox.watch(listener);
  }

  note(source: string, message: string): void {
    this.#core.log.writeSoon({ type: "note", source, message });
  }

  async close(): Promise<void> {
    await this.#options.onClose?.();
    await this.#core.log.close();
  }
}

export function createBoundary(options: BoundaryOptions): Boundary {
  return new Boundary(options);
}
