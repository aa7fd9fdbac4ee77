// node server.js LOG
import * as toolbound from "../../../dist/index.js";
import { serveStdio } from "../../../dist/mcp.js";
import { shop, slowClock } from "./shop.js";

const boundary = toolbound.createBoundary({
  tools: shop(toolbound),
  state: "memory",
  audit: process.argv[2],
  now: slowClock(),
});
await serveStdio(boundary, { principal: { id: "ann" } });
