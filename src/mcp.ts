export { McpResult } from "./boundary/result.ts";
export { type StdioOptions, serveStdio } from "./doors/mcp/stdio.ts";
