export type { Run } from "./actions/action.ts";
export { type ExecOptions, exec } from "./actions/exec/exec.ts";
export { type HttpOptions, http } from "./actions/http/http.ts";
export * from "./actions/sql/index.ts";
