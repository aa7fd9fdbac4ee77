import { startApprovals } from "./approvals.ts";
import { startCalls } from "./calls.ts";
import { takeToken } from "./client.ts";
import { part } from "./dom.ts";
import { startTools } from "./tools.ts";

takeToken();
const views = new Map([
  ["approvals", startApprovals()],
  ["calls", startCalls()],
  ["tools", startTools()],
]);

function route(): void {
  takeToken();
  const wanted = location.hash.slice(1);
  const current = views.has(wanted) ? wanted : "approvals";
  for (const name of views.keys()) {
    part(`${name}-view`).hidden = name !== current;
    part(`${name}-link`).ariaCurrent = name === current ? "page" : null;
  }
  views.get(current)?.();
}

addEventListener("hashchange", route);
route();
