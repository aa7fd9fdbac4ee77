import { join } from "node:path";
import { expect, test } from "vitest";
import { loadPolicy } from "../../src/policy/index.ts";
import { toolbound } from "../command.js";
import { fixture } from "../fixtures/servers.js";
import { openPolicy, writePolicy } from "./setup.js";

const policy = (server) =>
  `version: 1\nservers: { up: ${JSON.stringify(server)} }\ntools: { get_start: { from: up, effect: read } }`;

test.each([
  [undefined, "."],
  ["./my data", "my data"],
])("with the cwd %s, a server runs in %s beside the policy", async (cwd, expected) => {
  const { chat, folder } = await openPolicy(policy({ ...fixture("telling-server.js"), cwd }), { "my data/a": "" });
  const { value } = await chat.call("get_start", {});
  expect(JSON.parse(value.content[0].text).cwd).toBe(join(folder, expected));
});

test("a cwd that does not exist is named", async () => {
  const config = writePolicy(policy({ ...fixture("telling-server.js"), cwd: "gone" }));
  const { status, stderr } = await toolbound(["schema", "--config", config]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/the folder .*gone does not exist/)]);
});

test("a remote server takes no cwd", async () => {
  const loading = loadPolicy(writePolicy(policy({ url: "http://127.0.0.1:1/mcp", cwd: "." })));
  await expect(loading).rejects.toThrow("cwd only applies to a server with a command");
});

const TOKEN = "hush-head!and hush-tail";
const KEY = ["hush0123456789abcdefghijklmnop", "hushqrstuvwxyz9876543210ABCDEF"].join("\n");

test.each([
  ["the end of its stderr starts in it", TOKEN, "console.error(process.env.TOKEN + '.'.repeat(1988))"],
  ["the start of a stray line ends in it", TOKEN, "console.log('.'.repeat(190) + process.env.TOKEN)"],
  ["it has several lines", KEY, "console.error(process.env.TOKEN)"],
])("no piece of a server's credential is printed when %s", async (_when, token, script) => {
  const config = writePolicy(policy({ command: process.execPath, args: ["-e", script], env: { TOKEN: "${TOKEN}" } }));
  const { stderr } = await toolbound(["schema", "--config", config], { env: { TOKEN: token } });
  expect(stderr).toContain("[redacted");
  expect(stderr).not.toContain("hush");
});
