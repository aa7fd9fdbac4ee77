// `npm start`: the real filesystem server on a scratch folder, first bare and then behind a policy.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const SERVER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
const TOOLBOUND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const PLAN = "Launch on Monday.";

const POLICY = `version: 1
servers:
  files:
    command: ${JSON.stringify(process.execPath)}
    args: [${JSON.stringify(SERVER)}, ./library]
    input:
      path: { kind: path, under: ./library/notes, ext: .md }
tools:
  read_text_file: { from: files, effect: read }
  edit_file: { from: files, effect: write }
`;

const CALLS = [
  ["A normal read", "read_text_file", { path: "plan.md" }],
  [
    "A preview, with dryRun misspelt",
    "edit_file",
    { path: "plan.md", edits: [{ oldText: "Monday", newText: "never" }], dry_run: true },
  ],
  ["A path outside notes/", "read_text_file", { path: "../private/salaries.md" }],
  ["A link that leads out of notes/", "read_text_file", { path: "shortcut.md" }],
];

function layOut(folder) {
  for (const name of ["notes", "private"]) mkdirSync(join(folder, "library", name), { recursive: true });
  writeFileSync(join(folder, "library/notes/plan.md"), PLAN);
  writeFileSync(join(folder, "library/private/salaries.md"), "Salaries: confidential.");
  symlinkSync("../private/salaries.md", join(folder, "library/notes/shortcut.md"));
  writeFileSync(join(folder, "toolbound.yaml"), POLICY);
}

function describe({ isError, content: [{ text }] }) {
  if (!isError) return text.includes("\n") ? "ran" : `ran, and returned "${text}"`;
  const [detail] = (text.startsWith("{") && JSON.parse(text).details) || [];
  return `refused: ${detail ? `${detail.field} ${detail.message}` : text}`;
}

async function show(title, args, pathFor) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolbound-demo-")));
  const client = new Client({ name: "demo", version: "1.0.0" });
  try {
    layOut(folder);
    await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: folder, stderr: "ignore" }));
    console.log(`\n${title}`);
    for (const [label, name, sent] of CALLS) {
      const result = await client.callTool({ name, arguments: { ...sent, path: pathFor(folder, sent.path) } });
      const plan = readFileSync(join(folder, "library/notes/plan.md"), "utf8");
      const effect =
        name !== "edit_file"
          ? ""
          : plan === PLAN
            ? "\n    The file is unchanged."
            : `\n    The file changed: "${plan}"`;
      console.log(`  ${label}\n    ${describe(result)}${effect}`);
    }
  } finally {
    await client.close();
    rmSync(folder, { recursive: true });
  }
}

await show("Without toolbound", [SERVER, "./library"], (folder, path) => `${folder}/library/notes/${path}`);
await show("With toolbound", [TOOLBOUND, "serve"], (_, path) => path);
