export { type Finding as LintFinding, type Lintable, type LintOptions, lint, type Silence } from "./lint/lint.ts";
export { type Change, type CheckOptions, checkLock, type LockOptions, writeLock } from "./lock/lock.ts";
export { type Case, type CaseReport, readCases } from "./testing/cases.ts";
export { describeTests } from "./testing/describe.ts";
export type { Finding as TestFinding, ToolReport } from "./testing/generated.ts";
export { runTests, type TestOptions, type TestReport } from "./testing/run.ts";
