import { z } from "zod";
import { STATES } from "./order.js";

export const input = z.object({
  customer: z.string().regex(/^cus_[0-9]{1,12}$/),
  status: z.enum(STATES),
  limit: z.int().min(1).max(100),
});
