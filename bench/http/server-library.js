// node server-library.js PORT STATE: the tool on serveHttp, with a token, checked and logged.
import { createBoundary, defineTool } from "../../dist/index.js";
import { serveHttp } from "../../dist/mcp.js";
import { answerFor, DESCRIPTION, NAME } from "../gateway/order.js";
import { input } from "../gateway/zod-input.js";

const [port, state] = process.argv.slice(2);
const tool = defineTool({ name: NAME, description: DESCRIPTION, effect: "read", input, run: answerFor });
const auth = { tokens: { bench: { token: process.env.BENCH_TOKEN } } };
await serveHttp(createBoundary({ tools: [tool], state }), { port: Number(port), auth });
