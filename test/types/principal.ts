import { createBoundary, defineTool } from "toolbound";
import { z } from "zod";
import { same } from "./same.js";

declare module "toolbound" {
  interface Principal {
    readonly customer: number;
  }
}

const tool = defineTool({
  name: "t",
  description: "A tool.",
  effect: "read",
  input: z.object({}),
  authorize: (_args, { principal }) => same<number>()(principal.customer),
  run: (_args, { principal }) => same<number>()(principal.customer),
});

const boundary = createBoundary({ tools: [tool], state: "memory" });
boundary.conversation({ principal: { id: "ann", customer: 7 } });
// @ts-expect-error The field is missing.
boundary.conversation({ principal: { id: "ann" } });
