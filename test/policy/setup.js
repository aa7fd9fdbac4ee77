import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createBoundary } from "../../src/index.ts";
import { loadPolicy } from "../../src/policy/index.ts";
import { scratch } from "../scratch.js";

const LIST_SERVER = join(import.meta.dirname, "../fixtures/list-server.js");

/** YAML for a server that serves `file` and echoes the arguments of each call. */
export const listServer = (file = "tools.json") =>
  `command: ${JSON.stringify(process.execPath)}, args: [${JSON.stringify(LIST_SERVER)}, ${file}]`;

export const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });

/** Writes a policy and its files to a scratch folder, and gives the policy's path. */
export const writePolicy = (yaml, files = {}) => join(scratch({ "toolbound.yaml": yaml, ...files }), "toolbound.yaml");

/** Loads a policy into a boundary for the current test. */
export async function openPolicy(yaml, files = {}, more = {}) {
  const file = writePolicy(yaml, files);
  const options = await loadPolicy(file);
  const records = [];
  const boundary = createBoundary({ ...options, retries: 1000, audit: (record) => void records.push(record), ...more });
  onTestFinished(() => boundary.close());
  const chat = boundary.conversation({ id: "chat", principal: options.principal });
  return { options, boundary, chat, records, file, folder: join(file, "..") };
}

/** One tool `t`, narrowed by `rules` from an upstream tool with this schema. `sent` gives what upstream got. */
export async function narrowed(inputSchema, rules, { server = "", files = {}, top = "" } = {}) {
  const yaml = `version: 1\nservers:\n  up: { ${listServer()}${server && `, ${server}`} }\ntools:\n  t:\n    from: up\n    effect: read\n${rules.replace(/^/gm, "    ")}\n${top}`;
  const tools = JSON.stringify({ tools: [{ name: "t", description: "Upstream's words.", inputSchema }] });
  const opened = await openPolicy(yaml, { "tools.json": tools, ...files });
  const sent = async (args) => {
    const outcome = await opened.chat.call("t", args);
    return outcome.ok
      ? JSON.parse(outcome.value.content[0].text)
      : (outcome.rejection.details?.map(({ field, code }) => `${field}:${code}`).join() ?? outcome.rejection.error);
  };
  return { ...opened, sent };
}
