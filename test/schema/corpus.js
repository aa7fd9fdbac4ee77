import { readdirSync, readFileSync } from "node:fs";

const CORPUS = new URL("../../../shared/corpus/", import.meta.url);
const read = (path) => readFileSync(new URL(path, CORPUS), "utf8");
const lines = (path) =>
  read(path)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The input schema of every tool of the public servers. */
export function toolSchemas() {
  const files = readdirSync(new URL("tool-lists", CORPUS));
  return files.flatMap((file) => JSON.parse(read(`tool-lists/${file}`)).tools.map((tool) => tool.inputSchema));
}

/** Every recorded call, as `{ schema, args }`. Calls of one tool share its schema object. */
export function recordedCalls() {
  const { tools } = JSON.parse(read("calls/tau-airline/tools.json"));
  const airline = lines("calls/tau-airline/conversations.jsonl")
    .flatMap(({ events }) => events.filter(({ type }) => type === "call"))
    .map((call) => ({ tool: tools.find(({ name }) => name === call.tool), arguments: call.arguments }));
  const schemas = new Map();
  return [...lines("calls/bfcl.jsonl"), ...airline].map((call) => {
    const text = JSON.stringify(call.tool.inputSchema);
    if (!schemas.has(text)) schemas.set(text, call.tool.inputSchema);
    return { schema: schemas.get(text), args: call.arguments };
  });
}
