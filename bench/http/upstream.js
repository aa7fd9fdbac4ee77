// The cheap server of the stdio benchmark, with a second tool whose result is large.
import { answerFor, DESCRIPTION, line, NAME, readMessages, SCHEMA } from "../gateway/order.js";
import { LARGE, largeText } from "./large.js";

const tools = [
  { name: NAME, description: DESCRIPTION, inputSchema: SCHEMA },
  { name: LARGE, description: "Every order.", inputSchema: { type: "object" } },
];
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "upstream", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": (params) => ({
    content: [{ type: "text", text: params.name === LARGE ? largeText() : answerFor(params.arguments) }],
  }),
};
const error = { code: -32601, message: "Method not found" };

readMessages(process.stdin, (messages) => {
  let batch = "";
  for (const { id, method, params } of messages) {
    if (id !== undefined) batch += line(METHODS[method] ? { id, result: METHODS[method](params) } : { id, error });
  }
  process.stdout.write(batch);
});
