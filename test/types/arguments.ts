import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { defineTool, kind } from "toolbound";
import * as v from "valibot";
import { z } from "zod";
import { same } from "./same.js";

const about = { name: "t", description: "A tool.", effect: "read" } as const;
const isOrder = same<{ status: "paid" | "lost"; limit: number; note?: string; items: { cents: number }[] }>();

defineTool({
  ...about,
  input: z.object({
    status: z.enum(["paid", "lost"]),
    limit: z.int().default(25),
    note: kind.text({ max: 99 }).optional(),
    items: z.array(z.object({ cents: z.int() })),
  }),
  authorize: (args) => isOrder(args),
  needsApproval: (args) => isOrder(args),
  run: (args) => isOrder(args),
});

defineTool({
  ...about,
  input: type({
    status: "'paid' | 'lost'",
    limit: "number.integer = 25",
    "note?": "string",
    items: type({ cents: "number.integer" }).array(),
  }),
  run: (args) => isOrder(args),
});

defineTool({
  ...about,
  input: toStandardJsonSchema(
    v.object({
      status: v.picklist(["paid", "lost"]),
      limit: v.optional(v.number(), 25),
      note: v.optional(v.string()),
      items: v.array(v.object({ cents: v.number() })),
    }),
  ),
  run: (args) => isOrder(args),
});

defineTool({
  ...about,
  input: {
    type: "object",
    properties: {
      status: { enum: ["paid", "lost"] },
      limit: { type: "integer", default: 25 },
      note: { type: "string" },
      items: {
        type: "array",
        items: { type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] },
      },
    },
    required: ["status", "items"],
  },
  run: (args) => isOrder(args),
});

// @ts-expect-error The check above can fail.
defineTool({ ...about, input: z.object({ status: z.string() }), run: (args) => isOrder(args) });
