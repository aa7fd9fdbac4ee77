import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { startEntry } from "./cli/desktop.js";
import { toolbound } from "./command.js";
import { scratch } from "./scratch.js";

const ROOT = join(import.meta.dirname, "..");
const PAGE = readFileSync(join(ROOT, "docs/first-hour.md"), "utf8");

/** The page's project, where npx finds both servers installed, and may not download. */
function project() {
  const cwd = scratch({ "notes/plan.md": "Ship in May.\n", "package.json": "{}", ".npmrc": "offline=true\n" });
  const link = (target, name) => {
    mkdirSync(dirname(join(cwd, "node_modules", name)), { recursive: true });
    symlinkSync(target, join(cwd, "node_modules", name));
  };
  for (const server of ["server-filesystem", "server-memory"]) {
    const name = `@modelcontextprotocol/${server}`;
    link(join(ROOT, "node_modules", name), name);
    link(`../${name}/dist/index.js`, `.bin/mcp-${server}`);
  }
  mkdirSync(join(cwd, ".cursor"));
  return cwd;
}

test("the page's own files and commands lead to an installed gateway", { timeout: 180_000 }, async () => {
  const cwd = project();
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  let commands = 0;
  for (const [, file, language, block] of PAGE.matchAll(/(?:`([^`\s]+)`(?: with)?:\n\n)?^```(\w+)\n(.*?)^```$/gms)) {
    if (language !== "console") {
      writeFileSync(join(cwd, file), block.startsWith("tools:") ? read(file).replace(/^tools:.*/ms, block) : block);
      continue;
    }
    for (const step of block.split(/^\$ toolbound /m).slice(1)) {
      const [line, ...shown] = step.trim().split("\n");
      const [command, exit = 0] = line.split(/ +# exits /);
      const args = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
      const { status, stdout, stderr } = await toolbound(args, { cwd });
      expect(status, `${line}\n${stdout}${stderr}`).toBe(Number(exit));
      for (const text of shown) expect(stdout + stderr, line).toContain(text);
      commands++;
    }
  }
  expect(commands).toBe(PAGE.match(/^\$ /gm).length);

  const { mcpServers } = JSON.parse(read(".cursor/mcp.json"));
  expect(Object.keys(mcpServers)).toEqual(["toolbound"]);
  const gateway = await startEntry(mcpServers.toolbound);
  expect(await gateway.call("search_nodes", { query: "Launch" })).toContain("Due in May");
  expect(await gateway.call("write_file", { path: "plan.md", content: "No" })).toContain("approval_required");
  expect(await gateway.call("read_text_file", { path: "plan.md" })).toContain("Ship in May.");
  expect(await gateway.names()).toEqual(["read_text_file", "write_file", "search_nodes", "create_entities"]);
  await gateway.stop();
});
