import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, test } from "vitest";
import { memoize } from "../../src/base/collections.ts";
import * as toolbound from "../../src/index.ts";
import { resultText } from "../../src/tool/result.ts";
import { scratch } from "../scratch.js";
import { PROVIDER_DOORS } from "./every-door/providers.js";
import { shop, slowClock } from "./every-door/shop.js";
import { FRAMEWORKS, scripted } from "./frameworks/drivers.js";

const orders = (text) => ["get_orders", text];
const refund = (cents) => ["refund", `{"cents":${cents}}`];
const BAD = orders('{"status":"lost"}');
const GOOD = orders('{"status":"paid"}');
const INVALID = "invalid_arguments";

/** [what, the calls, their verdicts in the log, what the door must be able to carry] */
const CASES = [
  ["a valid call, with a default", [GOOD], ["allowed"]],
  ["null for an optional field", [orders('{"status":"paid","page":null}')], ["allowed"]],
  ["an unknown key", [orders('{"status":"paid","limt":5}')], [INVALID]],
  ["an unknown key further in", [orders('{"status":"paid","page":{"after":1,"all":true}}')], [INVALID]],
  ["a key named constructor", [orders('{"status":"paid","constructor":{"prototype":1}}')], [INVALID]],
  ["a key named __proto__", [orders('{"status":"paid","__proto__":{"limit":5}}')], [INVALID]],
  ["a __proto__ that assignment would drop", [orders('{"status":"paid","__proto__":5}')], [INVALID]],
  ["a number in quotes", [orders('{"status":"paid","limit":"5"}')], [INVALID]],
  ["a value out of range", [orders('{"status":"paid","limit":101}')], [INVALID]],
  ["a missing argument", [orders("{}")], [INVALID]],
  ["a key sent twice", [orders('{"status":"lost","status":"paid"}')], [INVALID], "text"],
  ["JSON that is cut short", [orders('{"status":"pa'), GOOD], [INVALID, "allowed"], "text"],
  ["a list for arguments", [orders("[1]")], [INVALID], "text"],
  ["arguments encoded twice", [orders(JSON.stringify(GOOD[1]))], [INVALID], "text"],
  ["an unknown tool", [["get_order", GOOD[1]]], ["unknown_tool"]],
  ["a rule's no", [refund(12), refund(13)], ["allowed", "denied"]],
  ["a limit", [refund(1), refund(2), refund(3)], ["allowed", "allowed", "limit_exceeded"]],
  ["a tool that fails", [["get_stock", "{}"]], ["allowed"]],
  ["a call that needs approval", [refund(20_000)], ["approval_required"]],
  ["a write after untrusted text", [["get_review", "{}"], refund(5)], ["allowed", "approval_required"]],
  ["retries that run out", [BAD, BAD, BAD], [INVALID, INVALID, "retries_exhausted"]],
  ["retries that a valid call resets", [BAD, BAD, GOOD, BAD], [INVALID, INVALID, "allowed", INVALID]],
];

/** These APIs carry arguments as a value, so there is no text to get wrong. */
const CANNOT_CARRY = { MCP: ["text"], Anthropic: ["text"], Gemini: ["text"] };

/** The Agents SDK shows no hook the arguments of these calls, so the boundary gets them without. */
const HIDDEN_BY_AGENTS = { "JSON that is cut short": orders(""), "an unknown tool": ["get_order", "{}"] };

async function loop(model, call) {
  const results = [];
  for (let calls = model(results); calls.length > 0; calls = model([...results])) {
    for (const { name, text } of calls) results.push(await call(name, text));
  }
}

const inProcess = (drive) => async (audit, model) => {
  const boundary = toolbound.createBoundary({ tools: shop(toolbound), state: "memory", audit, now: slowClock() });
  const chat = boundary.conversation({ id: "gateway", principal: { id: "ann" } });
  await drive(chat, model).finally(() => boundary.close());
};

const direct = inProcess((chat, model) =>
  loop(model, async (name, text) => {
    const outcome = await chat.call(name, text);
    return resultText(outcome.ok ? outcome.value : outcome.rejection);
  }),
);

async function mcp(audit, model) {
  const client = new Client({ name: "test", version: "1.0.0" });
  const args = [join(import.meta.dirname, "every-door/server.js"), audit];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  const call = (name, text) =>
    client.callTool({ name, arguments: JSON.parse(text) }).then(
      ({ content }) => content[0].text,
      ({ data }) => JSON.stringify(data),
    );
  await loop(model, call).finally(() => client.close());
}

const DOORS = { MCP: mcp };
for (const [name, drive] of Object.entries(PROVIDER_DOORS)) DOORS[name] = inProcess(drive);
for (const [name, { start }] of Object.entries(FRAMEWORKS)) DOORS[name] = inProcess(start);

/** What the model was told and what the log holds, but for times and random ids. */
async function through(door, model) {
  const audit = scratch();
  await door(audit, model);
  const records = readdirSync(audit)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) => readFileSync(join(audit, name), "utf8").split("\n").slice(0, -1))
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "decision" || type === "outcome")
    .map(({ time, seq, prev, hash, mac, call, ms, approval, ...record }) => record);
  return { records, seen: model.seen.map((text) => text.replace(/"approval_id":"\w+"/, '"approval_id":""')) };
}

/** Every door is compared with the same direct calls, so those are made once. */
const directly = memoize((calls) => through(direct, scripted(...calls)));

const verdictsOf = ({ records }) => records.flatMap(({ verdict }) => verdict ?? []);

/** Knows nothing of the tool: it starts wrong in three ways, and mends its call from each rejection's details. */
function mender() {
  const model = (results) => {
    model.seen = results;
    const args = { status: "payed", limt: 5, page: { after: "2" } };
    for (const { details } of results.map((text) => JSON.parse(text))) {
      if (!details) return [];
      for (const { field, code, message, allowed, received } of details) {
        const path = field.split(".");
        const [key, holder] = [path.pop(), path.reduce((value, step) => value[step], args)];
        if (code === "not_allowed") holder[key] = allowed.find((value) => value.startsWith(received.slice(0, 2)));
        if (code === "wrong_type") holder[key] = JSON.parse(received);
        if (code !== "unknown_key") continue;
        holder[message.match(/did you mean (\w+)/)[1]] = holder[key];
        delete holder[key];
      }
    }
    return [{ id: `call_${results.length}`, name: "get_orders", text: JSON.stringify(args) }];
  };
  return model;
}

describe.each(Object.keys(DOORS))("%s", (name) => {
  const carried = CASES.filter(([, , , need]) => !CANNOT_CARRY[name]?.includes(need));

  test.each(carried)("gives what a direct call gives for %s", async (what, calls, verdicts) => {
    let expected = await directly(calls);
    expect(verdictsOf(expected)).toEqual(verdicts);
    const { records, seen } = await through(DOORS[name], scripted(...calls));
    const hidden = name === "OpenAI Agents" && HIDDEN_BY_AGENTS[what];
    if (hidden) expected = await through(direct, scripted(...calls.with(0, hidden)));
    expect(records).toEqual(expected.records);
    // On these two a framework pauses or ends the turn, so its model is not asked again.
    const stops = name in FRAMEWORKS && ["approval_required", "retries_exhausted"].includes(verdicts.at(-1));
    expect(seen).toEqual(stops ? expected.seen.slice(0, -1) : expected.seen);
  });

  test("lets a model mend its call from the rejection alone", async () => {
    const mended = await through(DOORS[name], mender());
    expect(verdictsOf(mended)).toEqual([INVALID, "allowed"]);
    expect(JSON.parse(mended.seen[1])).toEqual({ status: "paid", limit: 5, page: { after: 2 } });
  });
});
