// node server-library.js STATE: the tool on serveStdio, checked and logged.
import { createBoundary, defineTool } from "../../dist/index.js";
import { serveStdio } from "../../dist/mcp.js";
import { answerFor, DESCRIPTION, NAME } from "./order.js";
import { input } from "./zod-input.js";

const tool = defineTool({ name: NAME, description: DESCRIPTION, effect: "read", input, run: answerFor });
await serveStdio(createBoundary({ tools: [tool], state: process.argv[2] }));
