import { expect, test } from "vitest";
import { didYouMean, suggest } from "../../src/schema/suggest.ts";

const NAMES = ["status", "since", "limit", "dryRun", "path", "id"];

test.each([
  ["limt", "limit"],
  ["limti", "limit"],
  ["dry_run", "dryRun"],
  ["STATUS", "status"],
  ["file_path", "path"],
  ["colour", undefined],
  ["at", undefined],
  ["", undefined],
  ["limit".repeat(100_000), undefined],
])("suggestion %#", (word, expected) => expect(suggest(word, NAMES)).toBe(expected));

test("the closest candidate wins, wherever it stands", () => {
  expect(suggest("recipient", ["recipes_t", "recipients", "recipientss"])).toBe("recipients");
});

test("didYouMean ends a message, or adds nothing", () => {
  expect([didYouMean("limt", NAMES), didYouMean("zzz", NAMES)]).toEqual(["; did you mean limit?", ""]);
});
