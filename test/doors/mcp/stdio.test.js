import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { alive, PATIENTLY } from "../../fixtures/processes.js";
import { rawClient } from "../../fixtures/raw-client.js";
import { fixture, scriptedServer } from "../../fixtures/servers.js";
import { startCold } from "../../warm/cold.js";
import { gateway, library, rejectionOf } from "./rig.js";

beforeEach(startCold);

const call = (id, name, args) =>
  JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } });

test("what a tool prints goes to stderr", async () => {
  const client = library();
  expect(await client.say("noisy")).toBe("quiet");
  await client.end();
  expect(client.stderr).toBe("from console\nfrom write");
});

test("at end of input the last calls are answered, and one that takes too long is told so", async () => {
  const client = library(`--import=${new URL("../../fixtures/skip-waits.js", import.meta.url)}`);
  const calls = [call(1, "wait", { ms: 50_000 }), call(2, "wait", { ms: 200 }), call(3, "large", { bytes: 3e6 })];
  client.child.stdin.end(calls.join("\n"));
  const prompt = [await client.next(), await client.next()];
  client.child.kill("SIGUSR2");
  const answers = [...prompt, await client.next()].sort((a, b) => a.id - b.id);
  expect(rejectionOf(answers[0]).message).toContain("may have run");
  expect(answers[1].result.content[0].text).toBe("waited");
  expect(answers[2].result.content[0].text).toHaveLength(3e6);
  expect(await client.exited).toEqual([0, null]);
  expect(client.log().filter(({ outcome }) => outcome)).toHaveLength(3);
});

test("a signal leaves the outcome of a call in flight in the log", async () => {
  const client = library();
  client.write(call(1, "wait", { ms: 50_000 }));
  await client.say("who");
  client.child.kill("SIGTERM");
  expect(await client.exited).toEqual([null, "SIGTERM"]);
  expect(client.log().filter(({ outcome }) => outcome)).toHaveLength(2);
});

test.each([
  ["end of input", ({ stdin }) => stdin.end()],
  ["a closed output", ({ stdin, stdout }) => stdout.destroy() && stdin.write(`${call(1, "environment")}\n`)],
  ["SIGINT", (child) => child.kill("SIGINT")],
  ["SIGTERM", (child) => child.kill("SIGTERM")],
  ["SIGHUP", (child) => child.kill("SIGHUP")],
])("%s ends the gateway and its servers' whole trees", async (_name, end) => {
  const client = rawClient(gateway(scriptedServer({ stubborn: true }), ["spawn", "environment"]));
  const tree = [client.child.pid, await client.say("spawn"), JSON.parse(await client.say("environment")).pid];
  expect(tree.map(alive)).toEqual([true, true, true]);
  end(client.child);
  await expect.poll(() => tree.map(alive), PATIENTLY).toEqual([false, false, false]);
});

test("a client that stops reading is not read, and loses nothing", async () => {
  const { command, args } = fixture("library-server.js", "memory");
  const child = spawn(command, args);
  onTestFinished(() => child.kill());
  const count = 3000;
  const text = "x".repeat(5000);
  for (let id = 0; id < count; id++) child.stdin.write(`${call(id, "echo", { text })}\n`);
  await expect.poll(() => child.stdout.readableLength, PATIENTLY).toBeGreaterThan(0);
  await sleep(1500);
  expect(child.stdin.writableLength).toBeGreaterThan((count * text.length) / 2);

  child.stdin.end();
  const answered = new Set();
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (result.content[0].text === text) answered.add(id);
  }
  expect(answered.size).toBe(count);
});

test("more calls than may be in flight wait their turn", async () => {
  const client = library();
  client.write(Array.from({ length: 4000 }, (_, id) => call(id, "wait", { ms: 200 })).join("\n"));
  for (let left = 4000; left > 0; left--) expect((await client.next()).result.content[0].text).toBe("waited");
});

test("a burst that ends the input is read in order and to its last line", async () => {
  const client = library();
  const ids = Array.from({ length: 300 }, (_, index) => index + 1);
  client.child.stdin.end(ids.map((id) => call(id, "who", {})).join("\n"));
  for (const id of ids) expect(await client.next()).toMatchObject({ id, result: { content: [{ text: "ann" }] } });
  expect(await client.exited).toEqual([0, null]);
});

/** The first kilobyte or so of each line. Decoding the rest would take longer than the server does to write it. */
async function startsOfLines(stream) {
  const starts = [""];
  for await (const chunk of stream) {
    for (let from = 0, end = 0; end >= 0; from = end + 1) {
      end = chunk.indexOf("\n", from);
      if (starts.at(-1).length < 1024) starts.push(starts.pop() + chunk.subarray(from, end < 0 ? undefined : end));
      if (end >= 0) starts.push("");
    }
  }
  return starts.slice(0, -1);
}

test("long answers beyond 256 MiB unread are dropped, and each says so", async () => {
  const { command, args } = fixture("library-server.js", "memory");
  const child = spawn(command, args);
  onTestFinished(() => child.kill());
  // They arrive together, so all are answered before the first can be read.
  child.stdin.end(Array.from({ length: 20 }, (_, id) => `${call(id, "large", { bytes: 15 * 2 ** 20 })}\n`).join(""));
  const errors = (await startsOfLines(child.stdout)).map((line) =>
    /"result":/.test(line) ? undefined : JSON.parse(line).error.message,
  );
  expect(errors).toEqual([
    ...Array(18).fill(undefined),
    ...Array(2).fill(expect.stringContaining("answer was dropped")),
  ]);
});
