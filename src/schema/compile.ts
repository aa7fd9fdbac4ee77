import type { Issue, Problem } from "./issue.ts";
import type { Json, JsonObject } from "./json.ts";
import { nodeTest } from "./keywords/node.ts";
import { type Builder, issue, MOST_ISSUES, pass, rule, type Test } from "./keywords/test.ts";
import type { Schema } from "./walk.ts";

/** What is wrong with a value: nothing when it is valid, and at most 50 issues. */
export type Check = (value: Json) => readonly Issue[];

export interface CompileOptions {
  /** Further keywords. Each is built once, and runs only when the standard keywords of its schema pass. */
  keywords?: Record<string, (setting: Json) => (value: Json) => Problem | undefined>;
}

/** A compiled schema that also answers for its parts. */
export interface Checker {
  readonly root: JsonObject;
  readonly check: Check;
  passes(part: Schema, value: Json): boolean;
}

/** Ordinary calls follow fewer references than this, and are faster without remembering. */
const STEPS_BEFORE_REMEMBERING = 500;

const VALID: readonly Issue[] = Object.freeze([]);
const never = rule<Json>(() => false, "not_allowed", "must be left out");

/**
 * Builds the check for a normalized schema, as plain JSON Schema: nothing is closed or filled in.
 * @example compile(normalize({ type: "integer" }))("7") // [{ path: [], code: "wrong_type", … }]
 */
export function compile(normalized: JsonObject, options?: CompileOptions): Check {
  return checker(normalized, options).check;
}

export function checker(root: JsonObject, options: CompileOptions = {}): Checker {
  const keywords = Object.entries(options.keywords ?? {}).map(([keyword, make]) => ({ keyword, make }));
  const slots = new Map<Schema, Slot>();
  const unbuilt: Slot[] = [];
  const run: Run = { steps: 0, memories: undefined };
  let building = true;

  const build = (schema: Schema): Test => {
    if (typeof schema === "boolean") return schema ? pass : never;
    let test = nodeTest(schema, builder);
    for (const { keyword, make } of keywords) {
      if (Object.hasOwn(schema, keyword)) test = followedBy(test, make(schema[keyword] ?? null));
    }
    return test;
  };
  // A queue, because a long chain of references would overflow the stack.
  const finish = (): void => {
    building = true;
    for (let slot = unbuilt.pop(); slot; slot = unbuilt.pop()) slot.test = build(slot.schema);
    building = false;
  };
  const shared = (schema: Schema): Test => {
    let slot = slots.get(schema);
    if (!slot) {
      const made: Slot = { schema, test: never, remembering: (value, out) => recall(made, run, value, out) };
      slot = made;
      slots.set(schema, slot);
      unbuilt.push(slot);
      if (!building) finish();
    }
    return slot.remembering;
  };
  const builder: Builder = { root, build, shared };
  const whole = build(root);
  finish();

  const once = (test: Test, value: Json, out?: Issue[]): boolean => {
    try {
      return test(value, out);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      out?.push(issue("too_large", "is nested too deeply to check; send something flatter"));
      return false;
    } finally {
      run.steps = 0;
      run.memories = undefined;
    }
  };
  return {
    root,
    passes: (part, value) => once(shared(part), value),
    check(value) {
      const out: Issue[] = [];
      return once(whole, value, out) ? VALID : distinct(out);
    },
  };
}

interface Slot {
  readonly schema: Schema;
  readonly remembering: Test;
  test: Test;
}

/** The state of the check in progress. */
interface Run {
  steps: number;
  memories: Map<Slot, { verdicts: Map<Json, boolean | Issue[]>; scalar: Json }> | undefined;
}

/** Runs a shared schema at most twice on one value, however many references lead there. */
function recall(slot: Slot, run: Run, value: Json, out?: Issue[]): boolean {
  if (++run.steps < STEPS_BEFORE_REMEMBERING) return slot.test(value, out);
  run.memories ??= new Map();
  let memory = run.memories.get(slot);
  if (!memory) {
    memory = { verdicts: new Map(), scalar: null };
    run.memories.set(slot, memory);
  }
  // The visits to one scalar come together, so the last one is all that is worth keeping.
  if (typeof value !== "object" && value !== memory.scalar) {
    memory.verdicts.delete(memory.scalar);
    memory.scalar = value;
  }
  let verdict = memory.verdicts.get(value);
  if (verdict === undefined || (verdict === false && out)) {
    const issues: Issue[] | undefined = out && [];
    verdict = slot.test(value, issues) || (issues ?? false);
    memory.verdicts.set(value, verdict);
  }
  if (typeof verdict !== "boolean") out?.push(...verdict.slice(0, MOST_ISSUES));
  return verdict === true;
}

function followedBy(standard: Test, custom: (value: Json) => Problem | undefined): Test {
  return (value, out) => {
    if (!standard(value, out)) return false;
    const problem = custom(value);
    if (problem) out?.push(issue(problem.code, problem.message, value, problem.allowed));
    return !problem;
  };
}

/** Parts of a schema that overlap find the same fault. */
function distinct(issues: Issue[]): Issue[] {
  if (issues.length === 1) return issues;
  const same = (a: Issue, b: Issue) =>
    a.message === b.message && a.path.length === b.path.length && a.path.every((key, index) => key === b.path[index]);
  return issues.slice(0, MOST_ISSUES).filter((one, index) => issues.findIndex((other) => same(one, other)) === index);
}
