export type { Run } from "./actions/action.ts";
export { exec } from "./actions/exec/exec.ts";
export { http } from "./actions/http/http.ts";
export type { ExecOptions, HttpOptions } from "./actions/options.ts";
export * from "./actions/sql/index.ts";
