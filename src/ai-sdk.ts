export { type AiSdkOptions, forAiSdk } from "./doors/frameworks/ai-sdk.ts";
