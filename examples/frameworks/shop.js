// What the three examples share: one tool, a conversation, and what their mock models will say.
import { createBoundary, defineTool } from "toolbound";
import { z } from "zod";

const refund = defineTool({
  name: "refund",
  description: "Refund part of an order.",
  effect: "write",
  input: z.object({ order: z.int().min(1), cents: z.int().min(1).max(50_000) }),
  needsApproval: ({ cents }) => cents > 10_000,
  run: ({ order, cents }) => `Refunded ${cents} cents of order ${order}.`,
});

function show({ type, verdict, details = [], granted, channel }) {
  if (type === "decision") console.log("log:", verdict, ...details.map(({ field, code }) => `(${field}: ${code})`));
  if (type === "approval") console.log("log:", granted ? "approved" : "refused", "through", channel);
}

export const prompt = "Refund 120 dollars of order 7.";
export const chat = createBoundary({ tools: [refund], state: "memory", audit: show }).conversation({
  principal: { id: "ann" },
});
await chat.startTurn(prompt);

/** The first call has a key that the framework alone would drop, and then run the rest. */
export const calls = [
  { order: 7, cents: 12_000, dry_run: true },
  { order: 7, cents: 12_000 },
];
