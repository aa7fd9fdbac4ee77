import type { Refusal } from "./rejection.ts";
import type { Tool } from "./tool.ts";

export type OfferMethod =
  "resources/list" | "resources/templates/list" | "resources/read" | "prompts/list" | "prompts/get";

/**
 * One way to an upstream's resources or prompts. It takes the path of any call, as a tool that is never listed and
 * that only a door can name, with the call option `offered`.
 */
export interface Offer {
  /** What the log and the mark call it. It holds a `/`, as no tool's name can. */
  readonly name: string;
  readonly method: OfferMethod;
  /** Whether this URI or prompt's name is one of its own. A listing has none. */
  takes?(subject: string): boolean;
  /** Gives the tool that serves it, which may start the upstream. */
  ready(): Promise<Tool | Refusal>;
}
