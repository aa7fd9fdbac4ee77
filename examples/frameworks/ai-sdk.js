// node examples/frameworks/ai-sdk.js
import { generateText } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { forAiSdk } from "toolbound/ai-sdk";
import { calls, chat, prompt } from "./shop.js";

const model = mock(); // For a real one: openai("gpt-5"), from @ai-sdk/openai.

const messages = [{ role: "user", content: prompt }];
for (;;) {
  const result = await generateText({ model, messages, ...forAiSdk(chat) });
  const requests = result.content.filter(({ type }) => type === "tool-approval-request");
  if (requests.length === 0) {
    console.log(result.text);
    break;
  }
  for (const { reason } of requests) console.log(`The person is asked, and says yes:\n${reason}`);
  const content = requests.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
  messages.push(...result.responseMessages, { role: "tool", content });
}

function mock() {
  const say = (unified, part) => ({
    content: [part],
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  });
  const call = (args, index) =>
    say("tool-calls", { type: "tool-call", toolCallId: `c${index}`, toolName: "refund", input: JSON.stringify(args) });
  return new MockLanguageModelV4({ doGenerate: [...calls.map(call), say("stop", { type: "text", text: "Done." })] });
}
