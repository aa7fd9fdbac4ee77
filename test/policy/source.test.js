import { expect, test } from "vitest";
import { Source } from "../../src/policy/source.ts";

test.each([
  ["version:\u00a01\ntools: {}\n", /p.yaml:1: .*no-break space/],
  ["```yaml\nversion: 1\ntools: {}\n```\n", /p.yaml:1: .*Remove the ``` lines/],
])("a policy that was pasted is told what came with it %#", (text, message) => {
  expect(() => new Source("p.yaml", text)).toThrow(message);
});
