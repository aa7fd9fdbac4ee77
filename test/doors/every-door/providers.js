// Each provider's official SDK, in the loop that its users write, against a stand-in that asks `model` what to say.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { anthropic, gemini, openaiChat, openaiResponses } from "../../../src/providers.ts";

/** `read` finds the tool results in a request, and `write` makes a response of calls. Gives the stand-in's URL. */
async function standIn(model, read, write) {
  const server = createServer(async (request, response) => {
    const calls = model(read(await json(request)));
    response.setHeader("content-type", "application/json").end(JSON.stringify(write(calls)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const KEY = { apiKey: "none", maxRetries: 0 };

export const PROVIDER_DOORS = {
  async "OpenAI Responses"(chat, model) {
    const baseURL = await standIn(
      model,
      ({ input }) => input.filter(({ type }) => type === "function_call_output").map(({ output }) => output),
      (calls) => ({
        output: calls.map(({ id, name, text }) => ({ type: "function_call", call_id: id, name, arguments: text })),
      }),
    );
    const [client, door, input] = [new OpenAI({ ...KEY, baseURL }), openaiResponses(chat), []];
    for (;;) {
      const { output } = await client.responses.create({ model: "stand-in", input, tools: door.tools });
      if (output.length === 0) return;
      input.push(...output, ...(await Promise.all(output.map((call) => door.answer(call)))));
    }
  },

  async "OpenAI Chat Completions"(chat, model) {
    const callOf = ({ id, name, text }) => ({ id, type: "function", function: { name, arguments: text } });
    const baseURL = await standIn(
      model,
      ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content),
      (calls) => ({ choices: [{ message: { role: "assistant", tool_calls: calls.map(callOf) } }] }),
    );
    const [client, door, messages] = [new OpenAI({ ...KEY, baseURL }), openaiChat(chat), []];
    for (;;) {
      const { choices } = await client.chat.completions.create({ model: "stand-in", messages, tools: door.tools });
      const [{ message }] = choices;
      if (message.tool_calls.length === 0) return;
      messages.push(message, ...(await Promise.all(message.tool_calls.map((call) => door.answer(call)))));
    }
  },

  async Anthropic(chat, model) {
    const baseURL = await standIn(
      model,
      ({ messages }) => messages.flatMap(({ role, content }) => (role === "user" ? content.map((b) => b.content) : [])),
      (calls) => ({
        content: calls.map(({ id, name, text }) => ({ type: "tool_use", id, name, input: JSON.parse(text) })),
      }),
    );
    const [client, door, messages] = [new Anthropic({ ...KEY, baseURL }), anthropic(chat), []];
    for (;;) {
      const request = { model: "stand-in", max_tokens: 100, messages, tools: door.tools };
      const { content } = await client.messages.create(request);
      if (content.length === 0) return;
      const results = await Promise.all(content.map((call) => door.answer(call)));
      messages.push({ role: "assistant", content }, { role: "user", content: results });
    }
  },

  async Gemini(chat, model) {
    const partOf = ({ id, name, text }) => ({ functionCall: { id, name, args: JSON.parse(text) } });
    const baseUrl = await standIn(
      model,
      ({ contents }) =>
        contents
          .flatMap(({ parts }) => parts.flatMap(({ functionResponse }) => functionResponse?.response ?? []))
          .map(({ output, error }) => output ?? JSON.stringify(error)),
      (calls) => ({ candidates: [{ content: { role: "model", parts: calls.map(partOf) } }] }),
    );
    const client = new GoogleGenAI({ apiKey: "none", vertexai: false, httpOptions: { baseUrl } });
    const [door, contents] = [gemini(chat), [{ role: "user", parts: [{ text: "Go." }] }]];
    for (;;) {
      const response = await client.models.generateContent({
        model: "stand-in",
        contents,
        config: { tools: door.tools },
      });
      if (!response.functionCalls) return;
      const parts = await Promise.all(response.functionCalls.map((call) => door.answer(call)));
      contents.push(response.candidates[0].content, { role: "user", parts });
    }
  },
};
