import { setTimeout as sleep } from "node:timers/promises";
import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { traceContext } from "../../src/boundary/telemetry.ts";
import { ToolError } from "../../src/index.ts";
import { MAIN } from "../command.js";
import { MODERN, rawClient } from "../fixtures/raw-client.js";
import { fixture, scriptedServer } from "../fixtures/servers.js";
import { exported, processor } from "../fixtures/telemetry-sdk.js";
import { writePolicy } from "../policy/setup.js";
import { open, tool } from "./setup.js";

const EXECUTE = { "gen_ai.operation.name": "execute_tool" };
const T = { ...EXECUTE, "gen_ai.tool.name": "t" };

describe("in the library", () => {
  beforeEach(async () => {
    await exported();
  });

  test("a call is one span, under the host's and over the tool's own, with the log's id", async () => {
    const tracer = trace.getTracer("host");
    const { chat, records } = open(tool({ run: () => sleep(1).then(() => tracer.startSpan("query").end()) }));
    await tracer.startActiveSpan("agent", (span) => chat.call("t", { n: 1 }).then(() => span.end()));
    const [query, call, agent] = (await exported()).spans;
    expect([query.parent, call.parent]).toEqual([call.spanId, agent.spanId]);
    expect(call).toMatchObject({
      name: "execute_tool t",
      kind: SpanKind.INTERNAL,
      status: { code: SpanStatusCode.UNSET },
    });
    expect(call.attributes).toEqual({ ...T, "toolbound.verdict": "ok", "toolbound.call.id": records[0].call });
  });

  test("calls are counted by tool and verdict, and nothing that a model or a tool wrote is exported", async () => {
    const run = ({ n }) => (n === 13 ? Promise.reject(new ToolError("private failure")) : "private result");
    const { chat } = open(tool({ run }));
    for (const n of [1, 2, 13, "private value"]) await chat.call("t", { n });
    for (const name of ["private_1", "private_2"]) await chat.call(name, {});
    const { spans, metrics } = await exported();
    expect(metrics).toEqual({
      "toolbound.calls": [
        { ...T, "toolbound.verdict": "ok", count: 2 },
        { ...T, "toolbound.verdict": "tool_failed", count: 1 },
        { ...T, "toolbound.verdict": "invalid_arguments", count: 1 },
        { ...EXECUTE, "toolbound.verdict": "unknown_tool", count: 2 },
      ],
    });
    expect(spans.slice(2, 5).map(({ name, attributes, status }) => [name, attributes["error.type"], status])).toEqual([
      ["execute_tool t", "tool_failed", { code: SpanStatusCode.ERROR }],
      ["execute_tool t", "invalid_arguments", { code: SpanStatusCode.ERROR }],
      ["execute_tool", "unknown_tool", { code: SpanStatusCode.ERROR }],
    ]);
    expect(JSON.stringify(spans)).not.toContain("private");
  });

  test("with metrics alone, calls are counted and there is no trace to hand on", async () => {
    const provider = trace.getTracerProvider().getDelegate();
    trace.disable();
    onTestFinished(() => trace.setGlobalTracerProvider(provider));
    const { value } = await open(tool({ run: () => [traceContext()] })).chat.call("t", { n: 1 });
    expect([...value, traceContext()]).toEqual([undefined, undefined]);
    expect((await exported()).metrics["toolbound.calls"]).toEqual([{ ...T, "toolbound.verdict": "ok", count: 1 }]);
  });

  const traceparent = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  test.each([
    [{ traceparent }, true],
    [{ traceparent, tracestate: ["team=blue"], "io.modelcontextprotocol/protocolVersion": 7 }, true],
    [{ traceparent: [traceparent] }, false],
    [{ traceparent: "nonsense" }, false],
  ])("a request with %j goes on with the caller's trace, and links to the host's: %s", async (_meta, remote) => {
    const ended = vi.spyOn(processor, "onEnd");
    onTestFinished(() => ended.mockRestore());
    const call = () => open(tool()).chat.call("t", { n: 1 }, { request: { id: "1", params: { _meta } } });
    const host = await trace.getTracer("host").startActiveSpan("http", (span) => call().then(() => span.spanContext()));
    const [[{ parentSpanContext, links, attributes }]] = ended.mock.calls;
    expect(parentSpanContext.spanId).toBe(remote ? "2".repeat(16) : host.spanId);
    expect(parentSpanContext.traceState).toBeUndefined();
    expect(links).toMatchObject(remote ? [{ context: host }] : []);
    expect(Object.keys(attributes)).not.toContain("mcp.protocol.version");
  });

  test.each(["onStart", "onEnd"])("a processor that throws in %s costs no call", async (hook) => {
    const spy = vi.spyOn(processor, hook).mockImplementationOnce(() => {
      throw new Error("broken");
    });
    const run = vi.fn(() => "done");
    expect(await open(tool({ run })).chat.call("t", { n: 1 })).toEqual({ ok: true, value: "done" });
    expect([spy.mock.results[0].type, run.mock.calls.length]).toEqual(["throw", 1]);
    spy.mockRestore();
  });
});

describe("in the gateway", () => {
  const SDK = new URL("../fixtures/telemetry-sdk.js", import.meta.url).href;
  const [TRACE, PARENT] = ["1234567890abcdef".repeat(2), "fedcba0987654321"];
  const CONTEXT = { traceparent: `00-${TRACE}-${PARENT}-01`, tracestate: "team=blue", baggage: "user=ann" };

  function gateway(preload, servers = { up: scriptedServer() }) {
    const tools = servers.up ? { received: { from: "up", effect: "read" } } : {};
    const config = writePolicy(JSON.stringify({ version: 1, servers, tools }));
    const client = rawClient({
      command: process.execPath,
      args: ["--import", preload, MAIN, "serve", "--config", config],
    });
    return {
      ...client,
      upstreamMeta: async (meta) =>
        JSON.parse((await client.call("received", {}, meta)).result.content[0].text).at(-1).params._meta,
      report: () => client.end().then(() => JSON.parse(client.stderr)),
    };
  }

  test.each(["legacy", "modern"])("the caller's trace goes on to a %s upstream, without its baggage", async (era) => {
    const { upstreamMeta, report } = gateway(SDK, { up: scriptedServer({ era }) });
    const sent = await upstreamMeta({ ...MODERN, ...CONTEXT });
    const { spans, metrics } = await report();
    const labels = { ...EXECUTE, "gen_ai.tool.name": "received", "mcp.method.name": "tools/call" };
    const attributes = { ...labels, "jsonrpc.request.id": "1001", "mcp.protocol.version": "2026-07-28" };
    expect(spans).toMatchObject([
      { name: "tools/call received", kind: SpanKind.SERVER, traceId: TRACE, parent: PARENT, attributes },
    ]);
    expect(sent).toMatchObject({ traceparent: `00-${TRACE}-${spans[0].spanId}-01`, tracestate: "team=blue" });
    expect(sent).not.toHaveProperty("baggage");
    expect(metrics["mcp.server.operation.duration"]).toEqual([{ ...labels, count: 1 }]);
  });

  test("an unsampled trace stays unsampled, and a malformed one starts a new trace", async () => {
    const { upstreamMeta, report } = gateway(SDK);
    const unsampled = await upstreamMeta({ traceparent: `00-${TRACE}-${PARENT}-00` });
    expect(unsampled.traceparent).toMatch(new RegExp(`^00-${TRACE}-\\w{16}-00$`));
    const malformed = [7, "nonsense", `ff-${TRACE}-${PARENT}-01`, `00-${TRACE}-${"0".repeat(16)}-01`];
    const sent = [];
    for (const traceparent of malformed) sent.push(await upstreamMeta({ ...CONTEXT, traceparent }));
    const { spans } = await report();
    expect(sent).toEqual(spans.map(({ traceId, spanId }) => ({ traceparent: `00-${traceId}-${spanId}-01` })));
    expect(JSON.stringify(spans)).not.toContain(TRACE);
  });

  test("an error is named by what the client got", async () => {
    const { call, report } = gateway(SDK);
    await call("received", { extra: 1 });
    await call("private", {});
    const { spans } = await report();
    expect(
      spans.map(({ name, attributes }) => [name, attributes["error.type"], attributes["toolbound.verdict"]]),
    ).toEqual([
      ["tools/call received", "tool_error", "invalid_arguments"],
      ["tools/call", "-32602", "unknown_tool"],
    ]);
  });

  test("resources and prompts are named by their method alone", async () => {
    const wiki = { ...fixture("resource-server.js", "no-tools"), resources: ["file:///docs/**"], prompts: ["attach"] };
    const { request, report } = gateway(SDK, { wiki });
    await request("resources/read", { uri: "file:///docs/private.md", _meta: CONTEXT });
    await request("prompts/get", { name: "private" });
    const found = await report();
    expect(found.spans).toMatchObject([{ name: "resources/read", parent: PARENT }, { name: "prompts/get" }]);
    expect(JSON.stringify(found)).not.toContain("private");
  });

  test("without an SDK, the API is not loaded and nothing goes upstream", async () => {
    const spy = `import { createRequire } from "node:module";
      process.on("exit", () => console.error(JSON.stringify(Object.keys(createRequire(process.execPath).cache))));`;
    const { upstreamMeta, report } = gateway(`data:text/javascript,${encodeURIComponent(spy)}`);
    expect(await upstreamMeta(CONTEXT)).toBeUndefined();
    const loaded = (await report()).join();
    expect(loaded).toContain("commander");
    expect(loaded).not.toMatch(/@opentelemetry|@redis/);
  });
});
