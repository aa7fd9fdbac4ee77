import type { LineEvents } from "../../wire/line-reader.ts";

/** Carries JSON-RPC messages, as text, to one running server. */
export interface Transport {
  send(message: string): void;
  /** Resolves once `onEnd` has been called. */
  close(): Promise<void>;
}

export interface TransportEvents extends LineEvents {
  /** Called once. `reason` continues a sentence that starts with "it". */
  onEnd(reason: string): void;
  /** What the server says beside the protocol. */
  onStderr(line: string): void;
}

export type Connect = (events: TransportEvents) => Transport;
