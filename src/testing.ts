export { type Case, type CaseReport, readCases } from "./testing/cases.ts";
export { describeTests } from "./testing/describe.ts";
export type { Finding, ToolReport } from "./testing/generated.ts";
export { runTests, type TestOptions, type TestReport } from "./testing/run.ts";
