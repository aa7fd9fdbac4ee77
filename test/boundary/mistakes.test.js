import { expect, test } from "vitest";
import { forAiSdk } from "../../src/ai-sdk.ts";
import { createBoundary, SetupError } from "../../src/index.ts";
import { serveHttp } from "../../src/mcp.ts";
import { anthropic } from "../../src/providers.ts";
import { open, tool } from "./setup.js";

test.each([
  ["a message for a turn", ({ chat }) => chat.startTurn([{ type: "text", text: "Hi" }]), "as a string"],
  ["a boundary for a provider's conversation", ({ boundary }) => anthropic(boundary), "boundary.conversation()"],
  ["a boundary for a framework's conversation", ({ boundary }) => forAiSdk(boundary), "boundary.conversation()"],
  ["options that were not awaited", () => createBoundary(Promise.resolve({ tools: [], state: "memory" })), "await"],
  ["serveHttp with no options", ({ boundary }) => serveHttp(boundary), "port is required"],
])("an author who passes %s is told the remedy", async (_, mistake, remedy) => {
  const error = await Promise.resolve(open(tool()))
    .then(mistake)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain(remedy);
});
