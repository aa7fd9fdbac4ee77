export { loadPolicy, type PolicyOptions } from "./load.ts";
