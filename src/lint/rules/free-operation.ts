import { OPERATIONS } from "../../kinds/operations.ts";
import { remedyFor } from "../remedies.ts";
import type { Rule } from "../rule.ts";
import { stringsAt } from "../subject.ts";

export const freeOperation: Rule = {
  id: "free-operation",
  severity: "error",
  why: "Whoever can put text before the model chooses what this argument does. Prefer one narrow tool for each job; the kind raw, with a reason, is the last resort.",
  check: (subject) =>
    subject.operations
      // With a pattern it is loose-pattern's.
      .filter(({ place, shape }) => shape === "map" || stringsAt(subject, place, "pattern").length === 0)
      .map((operation) => ({
        place: operation.place,
        message: `${operation.field} is a free ${operation.shape}, so a model could ${OPERATIONS[operation.category].risk}.`,
        fix: remedyFor(operation),
      })),
};
