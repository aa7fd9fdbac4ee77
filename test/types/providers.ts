import type Anthropic from "@anthropic-ai/sdk";
import type { Content, GoogleGenAI, Part } from "@google/genai";
import type OpenAI from "openai";
import type { Conversation } from "toolbound";
import { anthropic, gemini, openaiChat, openaiResponses } from "toolbound/providers";

declare const chat: Conversation;
declare const model: string;

export async function responses(client: OpenAI, input: OpenAI.Responses.ResponseInputItem[]): Promise<void> {
  const door = openaiResponses(chat);
  const response = await client.responses.create({ model, input, tools: door.tools });
  for (const item of response.output) {
    if (item.type === "function_call") input.push(item, await door.answer(item, { step: response.id }));
  }
  // @ts-expect-error The two APIs of OpenAI have different shapes.
  await client.responses.create({ model, input, tools: openaiChat(chat).tools });
}

export async function completions(client: OpenAI, messages: OpenAI.ChatCompletionMessageParam[]): Promise<void> {
  const door = openaiChat(chat);
  const { choices } = await client.chat.completions.create({ model, messages, tools: door.tools });
  for (const call of choices[0]?.message.tool_calls ?? []) messages.push(await door.answer(call));
}

export async function claude(client: Anthropic, messages: Anthropic.MessageParam[]): Promise<void> {
  const door = anthropic(chat);
  const message = await client.messages.create({ model, max_tokens: 1024, messages, tools: door.tools });
  for (const block of message.content) {
    if (block.type === "tool_use") messages.push({ role: "user", content: [await door.answer(block)] });
    // @ts-expect-error Text is no call.
    if (block.type === "text") await door.answer(block);
  }
}

export async function google(client: GoogleGenAI, contents: Content[]): Promise<void> {
  const door = gemini(chat);
  const response = await client.models.generateContent({ model, contents, config: { tools: door.tools } });
  const parts: Part[] = [];
  for (const call of response.functionCalls ?? [])
    parts.push(await door.answer(call, { signal: AbortSignal.timeout(9) }));
  contents.push({ role: "user", parts });
}
