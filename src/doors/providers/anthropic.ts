import type { Conversation } from "../../boundary/conversation.ts";
import { contentOf, IMAGE_TYPES, isText, textOf } from "./content.ts";
import { openDoor, type ProviderTools } from "./door.ts";

export interface AnthropicTool {
  name: string;
  description: string;
  input_schema: { type: "object"; [keyword: string]: unknown };
  strict?: boolean;
}

export interface AnthropicCall {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
}

type Block =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: (typeof IMAGE_TYPES)[number]; data: string } };

export interface AnthropicResult {
  type: "tool_result";
  tool_use_id: string;
  content: string | Block[];
  is_error?: boolean;
}

/**
 * A conversation's tools for Anthropic's Messages API.
 *
 * @example
 * const door = anthropic(chat);
 * const message = await client.messages.create({ model, max_tokens, messages, tools: door.tools });
 * for (const block of message.content) if (block.type === "tool_use") results.push(await door.answer(block));
 */
export function anthropic(chat: Conversation): ProviderTools<AnthropicTool, AnthropicCall, AnthropicResult> {
  return openDoor<AnthropicTool, AnthropicCall, AnthropicResult>(chat, {
    provider: "anthropic",
    define: (forms) =>
      forms.map(({ name, description, schema, strict }) => ({
        name,
        description,
        input_schema: { ...schema, type: "object" },
        ...(strict && { strict }),
      })),
    read: ({ name, input }) => ({ name, value: input }),
    write(outcome, { id }) {
      const parts = contentOf(outcome, IMAGE_TYPES);
      const content: AnthropicResult["content"] = parts.every(isText)
        ? textOf(parts)
        : parts.map((part) =>
            isText(part)
              ? { type: "text", text: part }
              : { type: "image", source: { type: "base64", media_type: part.type, data: part.data } },
          );
      return { type: "tool_result", tool_use_id: id, content, ...(!outcome.ok && { is_error: true }) };
    },
  });
}
