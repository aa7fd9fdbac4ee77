export { forLangChain, type LangChainOptions } from "./doors/frameworks/langchain.ts";
