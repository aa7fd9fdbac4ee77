// Run by .ci/package, in a copy of this folder that has toolbound installed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const BIN = "node_modules/.bin/toolbound";

async function running(command, use) {
  const child = spawn(BIN, [command], { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  try {
    await use(async () => (await lines.next()).value, child.stdin);
  } finally {
    child.kill();
    await closed;
  }
}

// An empty file is an empty SQLite database.
writeFileSync("shop.db", "");

await running("serve", async (nextLine, stdin) => {
  let id = 0;
  const ask = async (method, params) => {
    stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    return JSON.parse(await nextLine()).result;
  };
  const call = async (name, args) => (await ask("tools/call", { name, arguments: args })).content[0].text;
  await ask("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "use", version: "1" },
  });
  assert.equal(await call("greet", { name: "Ann" }), "Hello, Ann.");
  assert.match(await call("greet", { name: "Bob" }), /not_allowed/);
  assert.equal(await call("add_one", { n: 2 }), '[{"sum":3}]');
  assert.match(await call("add_one", { n: 2 }), /limit_exceeded/);
});

await running("console", async (nextLine) => {
  const urls = new Set([new URL("/", await nextLine()).href]);
  for (const url of urls) {
    const response = await fetch(url);
    assert.equal(response.status, 200, url);
    for (const [, path] of (await response.text()).matchAll(/(?:src=|href=|from )"([\w./-]+\.(?:js|css))"/g))
      urls.add(new URL(path, url).href);
  }
  for (const file of ["/style.css", "/main.js", "/visible.js"]) assert.ok([...urls].join().includes(file), file);
});

for (const args of [["audit", "verify"], ["lock"], ["test", "--offline"]]) execFileSync(BIN, args);
