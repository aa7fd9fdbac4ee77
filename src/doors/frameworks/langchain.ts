import { interrupt, task } from "@langchain/langgraph";
import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  type HITLRequest,
  type StructuredTool,
  ToolMessage,
  tool,
} from "langchain";
import type { Conversation } from "../../boundary/conversation.ts";
import type { Outcome } from "../../boundary/rejection.ts";
import { isObject, type JsonObject, own } from "../../schema/json.ts";
import { portable } from "../portable/portable.ts";
import { contentOf, IMAGE_TYPES, isText, textOf } from "../providers/content.ts";
import { type FrameworkCall, type Pause, Relay } from "./relay.ts";

export interface LangChainOptions {
  readonly tools: StructuredTool[];
  readonly middleware: AgentMiddleware[];
}

/** What LangChain gives a tool beside its arguments. */
interface Config {
  readonly toolCall?: { readonly id?: string | undefined; readonly args: unknown };
  readonly state?: { readonly messages?: BaseMessage[] };
  readonly signal?: AbortSignal;
}

/** Where a message keeps the text of its calls that LangChain could not parse, by their ids. */
const UNPARSED = "toolbound_unparsed";

/**
 * A conversation's tools as options of `createAgent`.
 *
 * @example
 * const agent = createAgent({ model, checkpointer, ...forLangChain(chat) });
 */
export function forLangChain(chat: Conversation): LangChainOptions {
  const relay = new Relay(chat, "langchain");

  async function reply(call: FrameworkCall, inAgent: boolean): Promise<Reply> {
    if (!inAgent || !relay.mayAsk(call.name)) return replyOf(await relay.run(call));
    // A resumed node starts again from its top, but a finished task gives its saved result, and so the first ticket.
    const first = await task("toolbound", async () => {
      const { outcome, pause } = await relay.attempt(call);
      return { reply: replyOf(outcome), pause };
    })();
    const granted = first.pause && askPerson(first.pause);
    if (!first.pause || granted === undefined) return first.reply;
    return replyOf(await relay.run(call, { ticket: first.pause.ticket, granted }));
  }

  const langChainTool = (name: string, description: string, schema: JsonObject): StructuredTool =>
    tool(
      async (parsed: unknown, { toolCall, state, signal }: Config) => {
        const id = toolCall?.id ?? "";
        const args = toolCall ? toolCall.args : parsed;
        const message = state?.messages?.findLast(AIMessage.isInstance);
        const input = textIn(message, id, args) ?? (typeof args === "string" ? JSON.stringify(args) : args);
        const said = await reply({ id, name, input, step: message?.id, signal }, state !== undefined);
        return toolCall?.id ? new ToolMessage({ ...said, name, tool_call_id: id }) : said.content;
      },
      { name, description, schema },
    );

  const tools = chat.tools().map(({ name, description, schema }) => langChainTool(name, description, portable(schema)));
  const isOurs = (name: string): boolean => tools.some((each) => each.name === name);

  const middleware = createMiddleware({
    name: "toolbound",
    async wrapModelCall(request, handler) {
      const { messages } = request.state;
      const results = messages.slice(messages.findLastIndex((message) => !ToolMessage.isInstance(message)) + 1);
      const words = relay.lastWords(results.filter(ToolMessage.isInstance).map((result) => result.tool_call_id));
      if (words) return new AIMessage(words);
      const response = await handler(request);
      if (AIMessage.isInstance(response)) adoptUnparsed(response, isOurs);
      return response;
    },
    wrapToolCall(request, handler) {
      const { name } = request.toolCall;
      if (request.tool && !isOurs(name)) return handler(request);
      // A twin that takes anything, so that LangChain's own check cannot answer before the boundary does.
      return handler({ ...request, tool: langChainTool(name, "", {}) });
    },
  });
  return { tools, middleware: [middleware] };
}

interface Reply {
  readonly content: ToolMessage["content"];
  readonly status: "success" | "error";
}

function replyOf(outcome: Outcome): Reply {
  const parts = contentOf(outcome, IMAGE_TYPES);
  const blocks = parts.map((part) =>
    isText(part)
      ? { type: "text", text: part }
      : { type: "image_url", image_url: { url: `data:${part.type};base64,${part.data}` } },
  );
  return { content: parts.every(isText) ? textOf(parts) : blocks, status: outcome.ok ? "success" : "error" };
}

/** Pauses the graph, in the shapes of LangChain's own human-in-the-loop middleware. */
function askPerson({ request: { tool: name, args, text } }: Pause): boolean | undefined {
  try {
    const resumed = interrupt<HITLRequest, unknown>({
      actionRequests: [{ name, args, description: text }],
      reviewConfigs: [{ actionName: name, allowedDecisions: ["approve", "reject"] }],
    });
    const [decision, ...more] = isObject(resumed) && Array.isArray(resumed.decisions) ? resumed.decisions : [];
    const type = isObject(decision) && more.length === 0 ? decision.type : undefined;
    return type === "approve" ? true : type === "reject" ? false : undefined;
  } catch (error) {
    // A graph without a checkpointer cannot pause, so the request is left to the other channels.
    if (isObject(error) && error.lc_error_code === "MISSING_CHECKPOINTER") return undefined;
    throw error;
  }
}

/** An agent would end its turn on a call that is not JSON, and nobody would hear of it. */
function adoptUnparsed(message: AIMessage, isOurs: (name: string) => boolean): void {
  const calls: NonNullable<AIMessage["tool_calls"]> = [];
  const texts: [string, string][] = [];
  const others = message.invalid_tool_calls?.filter(({ id, name, args = "" }) => {
    if (!id || !name || !isOurs(name)) return true;
    calls.push({ type: "tool_call", id, name, args: {} });
    texts.push([id, args]);
    return false;
  });
  if (calls.length === 0) return;
  const changes = {
    tool_calls: [...(message.tool_calls ?? []), ...calls],
    invalid_tool_calls: others,
    response_metadata: { ...message.response_metadata, [UNPARSED]: Object.fromEntries(texts) },
  };
  Object.assign(message, changes);
  // A checkpoint is written from these.
  Object.assign(message.lc_kwargs, changes);
}

/** The model's own text of a call, where the message has it and no middleware has edited the call since. */
function textIn(message: AIMessage | undefined, id: string, args: unknown): string | undefined {
  const unparsed = message?.response_metadata[UNPARSED];
  const kept = isObject(unparsed) ? own(unparsed, id) : undefined;
  if (typeof kept === "string") return kept;
  const text = message?.additional_kwargs.tool_calls?.find((call) => call.id === id)?.function?.arguments;
  if (!text) return undefined;
  try {
    return JSON.stringify(JSON.parse(text)) === JSON.stringify(args) ? text : undefined;
  } catch {
    // When it streams, LangChain completes JSON that was cut short.
    return text;
  }
}
