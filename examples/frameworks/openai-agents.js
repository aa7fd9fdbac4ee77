// node examples/frameworks/openai-agents.js
import { Agent, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { forAgents } from "toolbound/openai-agents";
import { calls, chat, prompt } from "./shop.js";

setTracingDisabled(true);
const model = mock(); // For a real one: "gpt-5".

const bound = forAgents(chat);
const agent = new Agent({ name: "Support", model, ...bound });
let result = await run(agent, prompt, bound);
while (result.interruptions.length > 0) {
  for (const item of result.interruptions) {
    console.log(`The person is asked, and says yes:\n${item.name} ${item.arguments}`);
    result.state.approve(item);
  }
  result = await run(agent, result.state, bound);
}
console.log(result.finalOutput);

function mock() {
  const responses = calls.map((args, index) => [functionCall("refund", args, { callId: `c${index}` })]);
  return new ScriptedModel([...responses, [assistantMessage("Done.")]]);
}
