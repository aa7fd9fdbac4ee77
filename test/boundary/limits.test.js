import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { open, verdicts, write } from "./setup.js";

describe("limits", () => {
  test("slide, belong to the principal and say when to try again", async () => {
    let now = 0;
    const { chat, boundary } = open(write({ limits: [{ calls: 2, per: "1h" }] }), { now: () => now });
    await chat.call("t", { n: 1 });
    now = 20 * 60_000;
    await chat.call("t", { n: 1 });
    const again = boundary.conversation({ principal: { id: "ann" } });
    expect((await again.call("t", { n: 1 })).rejection).toMatchObject({
      error: "limit_exceeded",
      message: expect.stringContaining("2 calls per 1h. Try again in 40 minutes"),
    });
    expect(await verdicts(boundary.conversation({ principal: { id: "bob" } }), 1)).toEqual(["ok"]);
    now = 60 * 60_000;
    expect(await verdicts(chat, 1, 1)).toEqual(["ok", "limit_exceeded"]);
  });

  test("add fractions exactly", async () => {
    const input = z.object({ n: z.number().min(0) });
    const { chat } = open(write({ input, limits: [{ sum: "n", max: 0.37, per: "1d" }] }));
    expect(await verdicts(chat, 0.1, 0.2, 0.07, 1e-9, 0)).toEqual(["ok", "ok", "ok", "limit_exceeded", "ok"]);
    expect((await chat.call("t", { n: 5 })).rejection.message).toContain("this call alone");
  });

  test.each([1e10, 2 ** 52 / 1e6])(
    "count a fraction as a whole one under %d, where millionths would not be exact",
    async (max) => {
      const input = z.object({ n: z.number().min(0) });
      const { chat } = open(write({ input, limits: [{ sum: "n", max, per: "1d" }] }));
      expect(await verdicts(chat, Math.floor(max) - 1, 0.5, 0.5)).toEqual(["ok", "ok", "limit_exceeded"]);
    },
  );

  test("add up every value of a map", async () => {
    const input = z.object({ n: z.record(z.string(), z.int().min(0)) });
    const { chat } = open(write({ input, limits: [{ sum: "n.*", max: 5, per: "1d" }] }));
    expect(await verdicts(chat, { a: 2, b: 3 }, { a: 1 })).toEqual(["ok", "limit_exceeded"]);
  });

  test("add up listed amounts", async () => {
    const input = z.object({ n: z.literal([0, 5]) });
    const { chat } = open(write({ input, limits: [{ sum: "n", max: 5, per: "1d" }] }));
    expect(await verdicts(chat, 5, 0, 5)).toEqual(["ok", "ok", "limit_exceeded"]);
  });

  test("add up every item of a list", async () => {
    const input = z.object({ n: z.array(z.object({ cents: z.int().min(0) })) });
    const { chat } = open(write({ input, limits: [{ sum: "n[].cents", max: 10, per: "1d" }] }));
    expect(await verdicts(chat, [{ cents: 4 }, { cents: 4 }], [{ cents: 3 }], [{ cents: 2 }])).toEqual([
      "ok",
      "limit_exceeded",
      "ok",
    ]);
  });

  test("are exact under parallel calls, and a failed write does not get them back", async () => {
    const run = vi.fn(async () => Promise.reject(new Error("lost")));
    const { chat } = open(write({ run, limits: [{ calls: 25, per: "1h" }] }));
    await Promise.all(Array.from({ length: 200 }, (_, n) => chat.call("t", { n })));
    expect(await verdicts(chat, 999)).toEqual(["limit_exceeded"]);
    expect(run).toHaveBeenCalledTimes(25);
  });

  test("need a principal", async () => {
    const { chat, boundary } = open(write({ limits: [{ calls: 9, per: "1h" }] }));
    expect(await verdicts(chat, 1)).toEqual(["ok"]);
    expect((await boundary.conversation().call("t", { n: 1 })).rejection.message).toContain("need a principal");
  });

  test.each([
    [z.int().min(0).optional(), "n", "Make it required"],
    [z.int(), "n", "non-negative"],
    [z.literal([-1, 5]), "n", "non-negative"],
    [z.int().min(0).nullable(), "n", "non-negative number"],
    [z.enum(["1", "5"]), "n", "non-negative number"],
    [z.string(), "n", "non-negative number"],
    [z.int().min(0), "nn", "no argument nn"],
  ])("mistake %# in a sum stops start-up", (n, sum, message) => {
    expect(() => write({ input: z.object({ n }), limits: [{ sum, max: 9, per: "1d" }] })).toThrow(message);
  });
});
