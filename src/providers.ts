export {
  type AnthropicCall,
  type AnthropicResult,
  type AnthropicTool,
  anthropic,
} from "./doors/providers/anthropic.ts";
export type { ProviderTools } from "./doors/providers/door.ts";
export { type GeminiCall, type GeminiResult, type GeminiTool, gemini } from "./doors/providers/gemini.ts";
export {
  type ChatCall,
  type ChatResult,
  type ChatTool,
  openaiChat,
  openaiResponses,
  type ResponsesCall,
  type ResponsesResult,
  type ResponsesTool,
} from "./doors/providers/openai.ts";
