export { type AgentsOptions, forAgents } from "./doors/frameworks/openai-agents.ts";
