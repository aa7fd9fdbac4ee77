import { MemorySaver } from "@langchain/langgraph";
import { Agent, tool as agentsTool, Runner, run } from "@openai/agents";
import { generateText, isStepCount, type LanguageModel, streamText, ToolLoopAgent, tool } from "ai";
import { createAgent, FakeToolCallingModel, modelRetryMiddleware } from "langchain";
import type { Conversation } from "toolbound";
import { forAiSdk } from "toolbound/ai-sdk";
import { forLangChain } from "toolbound/langchain";
import { forAgents } from "toolbound/openai-agents";
import { z } from "zod";

declare const chat: Conversation;
declare const model: LanguageModel;
const prompt = "Where is my order?";

await generateText({ model, prompt, ...forAiSdk(chat) });
streamText({ model, prompt, ...forAiSdk(chat), stopWhen: isStepCount(5) });
new ToolLoopAgent({ model, ...forAiSdk(chat) });
export const sdk = forAiSdk(chat);
const clock = tool({ inputSchema: z.object({ zone: z.string() }), execute: ({ zone }) => zone });
await generateText({ model, prompt, ...sdk, tools: { ...sdk.tools, clock } });
await generateText({ model, prompt, ...sdk, prepareStep: async (step) => ({ ...(await sdk.prepareStep(step)) }) });

export const bound = forAgents(chat);
const agent = new Agent({ name: "Support", ...bound });
await run(agent, prompt, bound);
await run(agent, prompt, { ...bound, stream: true });
new Runner(bound);
const own = agentsTool({ name: "clock", description: "", parameters: z.object({}), execute: () => "noon" });
const typed = new Agent<{ user: string }>({ name: "Support", ...bound, tools: [...bound.tools, own] });
await run(typed, prompt, { ...bound, context: { user: "ann" } });

const fake = new FakeToolCallingModel();
const graph = createAgent({ model: fake, checkpointer: new MemorySaver(), ...forLangChain(chat) });
(await graph.invoke({ messages: [{ role: "user", content: prompt }] })).messages.at(-1)?.text;
const { tools, middleware } = forLangChain(chat);
createAgent({ model: fake, tools, middleware: [modelRetryMiddleware(), ...middleware] });
