import type { OutcomeRecord } from "../audit/record.ts";
import type { CallsView } from "./api.ts";
import { BackwardReader, type Found } from "./backward.ts";
import { Tally } from "./tally.ts";
import { type Call, callView, groupOf, keyOf, statusOf, whoOf } from "./views.ts";

/** An empty one lets every call through. */
export interface Filters {
  readonly text: string;
  readonly tool: string;
  /** A group, a verdict or an outcome. */
  readonly status: string;
  /** Lists only the calls before this key. The chart still counts them all. */
  readonly before: string;
}

const PAGE = 100;
const MOST_TOOLS = 500;
/** How many decisions may wait for their outcomes, and how many outcomes for their decisions. */
const MOST_UNJOINED = 5000;

/** The newest calls that pass some filters, and a count of them all. It reads only while it is asked to. */
export class Search {
  readonly #reader: BackwardReader;
  readonly #filters: Filters;
  readonly #text: string;
  readonly #tally = new Tally();
  readonly #tools = new Set<string>();
  readonly #running = new Map<string, Call>();
  readonly #outcomes = new Map<string, OutcomeRecord>();
  /** Newest first, and one more than a page. */
  #newest: Call[] = [];

  constructor(folder: string, filters: Filters) {
    this.#reader = new BackwardReader(folder);
    this.#filters = filters;
    this.#text = filters.text.toLowerCase();
  }

  /** Reads on for about `ms`, what is new first. False if the log has lost a part, so that a new search is due. */
  async advance(ms: number): Promise<boolean> {
    if (!(await this.#reader.look())) return false;
    const until = performance.now() + ms;
    do {
      const batch = await this.#reader.next();
      if (!batch) break;
      for (const found of batch) this.#take(found);
    } while (performance.now() < until);
    return true;
  }

  view(): CallsView {
    return {
      calls: this.#newest.slice(0, PAGE).map(callView),
      more: this.#newest.length > PAGE,
      chart: this.#tally.chart(),
      tools: [...this.#tools].sort(),
      progress: this.#reader.progress,
    };
  }

  #take({ file, line, record }: Found): void {
    if (record.type === "outcome") this.#end(record);
    if (record.type !== "decision") return;
    const call: Call = { file, line, record, outcome: this.#outcomes.get(record.call) };
    this.#outcomes.delete(record.call);
    if (record.verdict !== "unknown_tool" && this.#tools.size < MOST_TOOLS) this.#tools.add(record.tool);
    if (record.verdict === "allowed" && !call.outcome) remember(this.#running, record.call, call);
    this.#add(call);
  }

  #end(outcome: OutcomeRecord): void {
    const call = this.#running.get(outcome.call);
    if (!call) {
      remember(this.#outcomes, outcome.call, outcome);
      return;
    }
    this.#running.delete(outcome.call);
    if (this.#matches(call)) this.#tally.add(call.record.time, groupOf(call), -1);
    this.#newest = this.#newest.filter((other) => other !== call);
    call.outcome = outcome;
    this.#add(call);
  }

  #add(call: Call): void {
    if (!this.#matches(call)) return;
    const { time } = call.record;
    this.#tally.add(time, groupOf(call), 1);
    if (time < (this.#newest[PAGE]?.record.time ?? "")) return;
    const key = keyOf(call);
    if (this.#filters.before && key >= this.#filters.before) return;
    const at = this.#newest.findLastIndex((other) => other.record.time >= time && keyOf(other) > key) + 1;
    this.#newest.splice(at, 0, call);
    this.#newest.splice(PAGE + 1);
  }

  #matches(call: Call): boolean {
    const { record, outcome } = call;
    const { tool, status } = this.#filters;
    if (tool && record.tool !== tool) return false;
    if (status && groupOf(call) !== status && statusOf(call) !== status) return false;
    if (!this.#text) return true;
    const { unreadable = JSON.stringify(record.arguments), reason = outcome?.reason } = record;
    const texts = [record.tool, whoOf(record), record.call, record.conversation, record.approval, unreadable, reason];
    return texts.join("\n").toLowerCase().includes(this.#text);
  }
}

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  if (map.size > MOST_UNJOINED) map.delete(map.keys().next().value ?? "");
}
