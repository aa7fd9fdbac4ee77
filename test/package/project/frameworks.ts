import { createBoundary } from "toolbound";
import { forAiSdk } from "toolbound/ai-sdk";
import { forLangChain } from "toolbound/langchain";
import { forAgents } from "toolbound/openai-agents";

const chat = createBoundary({ tools: [], state: "memory" }).conversation();

export const tools = [forAiSdk(chat).tools, forAgents(chat).tools, forLangChain(chat).tools];
// @ts-expect-error The options have types, and this is none of them.
forAiSdk(chat).middleware;
