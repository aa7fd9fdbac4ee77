// A server that costs as little as one can, so that what stands in front of it is what is measured.
import { answerFor, DESCRIPTION, line, NAME, readMessages, SCHEMA } from "./order.js";

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "upstream", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [{ name: NAME, description: DESCRIPTION, inputSchema: SCHEMA }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: answerFor(params.arguments) }] }),
};

readMessages(process.stdin, (messages) => {
  let batch = "";
  for (const { id, method, params } of messages) {
    if (id !== undefined) batch += line({ id, result: METHODS[method](params) });
  }
  process.stdout.write(batch);
});
