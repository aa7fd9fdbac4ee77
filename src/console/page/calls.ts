import type { CallsView, CallView, VerificationView } from "../api.ts";
import { CallRow } from "./call.ts";
import { drawChart } from "./chart.ts";
import { ask, poll } from "./client.ts";
import { byId, el, fill, part, say } from "./dom.ts";
import { count, moment, percent } from "./format.ts";

const text = byId("text", HTMLInputElement);
const tool = byId("tool", HTMLSelectElement);
const status = byId("status", HTMLSelectElement);
const [newer, older] = [byId("newer", HTMLButtonElement), byId("older", HTMLButtonElement)];
const list = part("list");

const rows = new Map<string, CallRow>();
/** Where each page before this one ended. */
let pages: string[] = [];
let lastKey = "";
let shownQuery = "";

const query = (): Record<string, string> => ({
  text: text.value.trim(),
  tool: tool.value,
  status: status.value,
  before: pages.at(-1) ?? "",
});

/** Rows that stay are never moved, so that they keep the keyboard's place. */
function showRows(calls: readonly CallView[]): void {
  const keys = new Set(calls.map(({ key }) => key));
  for (const [key, row] of rows) if (!keys.has(key) && rows.delete(key)) row.element.remove();
  for (const [at, call] of calls.entries()) {
    const row = rows.get(call.key) ?? new CallRow();
    if (!rows.has(call.key)) list.insertBefore(row.element, list.children[at] ?? null);
    rows.set(call.key, row);
    row.show(call);
  }
  lastKey = calls.at(-1)?.key ?? "";
}

function offerTools(names: readonly string[]): void {
  for (const name of names.filter((each) => ![...tool.options].some(({ value }) => value === each))) {
    const option = Object.assign(el("option", "", name), { value: name });
    tool.add(
      option,
      [...tool.options].find(({ value }) => value > name),
    );
  }
}

async function refresh(): Promise<boolean> {
  if (part("calls-view").hidden) return false;
  const asked = JSON.stringify(query());
  const { calls, more, chart, tools, progress } = await ask<CallsView>("GET", "calls", query());
  if (asked !== JSON.stringify(query())) return true;
  const held = asked === shownQuery && list.querySelector("details[open]") !== null;
  shownQuery = asked;
  if (held) for (const call of calls) rows.get(call.key)?.show(call);
  else showRows(calls);
  drawChart(chart);
  offerTools(tools);
  const filtered = Object.values(query()).some(Boolean);
  const state = held ? "Paused while a call is open" : pages.length > 0 ? `Page ${pages.length + 1}` : "Live";
  say(part("reading"), progress < 1 ? `Reading older calls: ${percent(progress)}` : state);
  say(part("no-calls"), rows.size > 0 || progress < 1 ? "" : filtered ? "No call matches." : "No call is logged yet.");
  newer.disabled = pages.length === 0;
  older.disabled = !more;
  return progress < 1;
}

let again = false;

async function verify(): Promise<boolean> {
  // The newest calls come first.
  if (part("calls-view").hidden || !shownQuery) return false;
  const method = again ? "POST" : "GET";
  again = false;
  const check = await ask<VerificationView>(method, "verification");
  const words = verdictOf(check);
  if (part("verified").textContent === words) return false;
  part("verified").className = `dot ${{ running: "", ok: "allowed", failed: "refused" }[check.state]}`;
  say(part("verified"), words);
  fill(part("failures"), check.state === "failed" ? check.failures.map((failure) => el("li", "", failure)) : []);
  return false;
}

function verdictOf(check: VerificationView): string {
  if (check.state === "running") return `Verifying the log: ${percent(check.progress)}`;
  if (check.state === "failed") return `The log does not verify (${moment(check.at)})`;
  if (check.records === 0) return `There was no log to verify at ${moment(check.at)}`;
  return `${count(check.records, "record")} verified at ${moment(check.at)}, ${check.keyed ? "with the" : "without a"} key`;
}

export function startCalls(): () => void {
  const reload = poll(part("calls-problem"), refresh);
  const recheck = poll(part("verified-problem"), verify);
  const turnTo = (next: string[]): void => {
    pages = next;
    reload();
  };
  for (const filter of [text, tool, status]) filter.addEventListener("input", () => turnTo([]));
  newer.addEventListener("click", () => turnTo(pages.slice(0, -1)));
  older.addEventListener("click", () => {
    turnTo([...new Set([...pages, lastKey])]);
    text.scrollIntoView({ block: "center" });
  });
  part("verify").addEventListener("click", () => {
    again = true;
    recheck();
  });
  return () => {
    reload();
    recheck();
  };
}
