import type { ModelMessage, ToolCallPart } from "ai";
import type { Answer, Pause } from "./relay.ts";

const TICKET = /\nTicket: (\S+)$/;

/** The SDK keeps a request's `reason` in the history, shows it to the person and never sends it to the model. */
export const reasonOf = ({ request, ticket }: Pause): string => `${request.text}\nTicket: ${ticket}`;

export interface Answered extends Answer {
  readonly call: ToolCallPart;
  /** The person's own words, if any. */
  readonly reason: string | undefined;
}

/** The answers that the last message gives to our questions. A client may have written any of it. */
export function answersIn(messages: readonly ModelMessage[]): Answered[] {
  const last = messages.at(-1);
  const responses = last?.role === "tool" ? last.content.filter(({ type }) => type === "tool-approval-response") : [];
  if (responses.length === 0) return [];
  const said = messages.flatMap(({ role, content }) => (role === "assistant" && Array.isArray(content) ? content : []));
  const requests = said.filter((part) => part.type === "tool-approval-request");
  const calls = said.filter((part) => part.type === "tool-call");
  return responses.flatMap((response) => {
    if (response.type !== "tool-approval-response") return [];
    const request = requests.findLast(({ approvalId }) => approvalId === response.approvalId);
    const call = calls.findLast(({ toolCallId }) => toolCallId === request?.toolCallId);
    const ticket = request?.reason?.match(TICKET)?.[1];
    return call && ticket ? [{ call, ticket, granted: response.approved === true, reason: response.reason }] : [];
  });
}
