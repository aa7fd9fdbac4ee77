// node examples/frameworks/langchain.js
import { Command, MemorySaver } from "@langchain/langgraph";
import { AIMessage, createAgent, fakeModel } from "langchain";
import { forLangChain } from "toolbound/langchain";
import { calls, chat, prompt } from "./shop.js";

const model = mock(); // For a real one: "openai:gpt-5", with @langchain/openai installed.

const agent = createAgent({ model, checkpointer: new MemorySaver(), ...forLangChain(chat) });
const config = { configurable: { thread_id: "1" } };
let result = await agent.invoke({ messages: [{ role: "user", content: prompt }] }, config);
while (result.__interrupt__) {
  const resume = {};
  for (const { id, value } of result.__interrupt__) {
    console.log(`The person is asked, and says yes:\n${value.actionRequests[0].description}`);
    resume[id] = { decisions: [{ type: "approve" }] };
  }
  result = await agent.invoke(new Command({ resume }), config);
}
console.log(result.messages.at(-1).text);

function mock() {
  const scripted = fakeModel();
  for (const args of calls) scripted.respondWithTools([{ name: "refund", args }]);
  return scripted.respond(new AIMessage("Done."));
}
