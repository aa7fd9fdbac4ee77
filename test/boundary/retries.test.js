import { afterEach, expect, test, vi } from "vitest";
import { open, tool, verdict } from "./setup.js";

afterEach(() => vi.useRealTimers());

const left = async (chat, options) => (await chat.call("t", { n: -1 }, options)).rejection.retries_left;

async function exhausted() {
  const opened = open([tool(), tool({ name: "other" })]);
  expect([await left(opened.chat), await left(opened.chat)]).toEqual([2, 1]);
  const { rejection } = await opened.chat.call("t", { n: -1 });
  expect(rejection).toMatchObject({
    error: "retries_exhausted",
    retry: false,
    message: expect.stringContaining("ask the person"),
  });
  return opened;
}

test("an exhausted tool refuses valid calls too, for that conversation and tool alone", async () => {
  const { chat, boundary } = await exhausted();
  expect(verdict(await chat.call("t", { n: 1 }))).toBe("retries_exhausted");
  expect(verdict(await boundary.conversation({ id: "chat", principal: { id: "ann" } }).call("t", { n: 1 }))).toBe(
    "retries_exhausted",
  );
  expect(verdict(await boundary.conversation({ id: "chat", principal: { id: "bob" } }).call("t", { n: 1 }))).toBe("ok");
  expect(verdict(await chat.call("other", { n: 1 }))).toBe("ok");
});

test("a new turn opens it again", async () => {
  const { chat } = await exhausted();
  await chat.startTurn("Try once more");
  expect(await left(chat)).toBe(2);
});

test("so does a minute", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { chat } = await exhausted();
  vi.advanceTimersByTime(59_000);
  expect(verdict(await chat.call("t", { n: 1 }))).toBe("retries_exhausted");
  vi.advanceTimersByTime(1000);
  expect(await left(chat)).toBe(2);
});

test("a valid call resets the count", async () => {
  const { chat } = open(tool());
  await left(chat);
  await chat.call("t", { n: 1 });
  expect(await left(chat)).toBe(2);
});

test("calls of one step, or that overlap, count once", async () => {
  const { chat } = open(tool(), { retries: 3 });
  expect(await Promise.all([left(chat), left(chat), left(chat)])).toEqual([3, 3, 3]);
  expect([await left(chat, { step: 1 }), await left(chat, { step: 1 }), await left(chat, { step: 2 })]).toEqual([
    2, 2, 1,
  ]);
});

test("with no retries, the first invalid call is the last", async () => {
  expect(verdict(await open(tool(), { retries: 0 }).chat.call("t", { n: -1 }))).toBe("retries_exhausted");
});

test("a minute does not wipe a count that is not used up", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { chat } = open(tool());
  expect([await left(chat), await left(chat)]).toEqual([2, 1]);
  vi.advanceTimersByTime(60_000);
  expect(await left(chat)).toBe(0);
});

test("a valid call of the step that used the last retry still runs", async () => {
  const { chat } = open(tool(), { retries: 0 });
  await left(chat, { step: 1 });
  expect(verdict(await chat.call("t", { n: 1 }, { step: 2 }))).toBe("retries_exhausted");
  expect(verdict(await chat.call("t", { n: 1 }, { step: 1 }))).toBe("ok");
});
