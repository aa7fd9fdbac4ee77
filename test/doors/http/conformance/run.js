// Runs the official conformance suite against the built gateway, in both eras. The suite needs Node 22 or later.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startGateway } from "../gateway.js";

const SUITE = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));
const here = (name) => join(import.meta.dirname, name);

for (const revision of ["2025-11-25", "2026-07-28"]) {
  const folder = mkdtempSync(join(tmpdir(), "toolbound-conformance-"));
  const policy = join(folder, "toolbound.yaml");
  copyFileSync(here("toolbound.yaml"), policy);
  const gateway = await startGateway(policy, { UPSTREAM: here("upstream.js") });
  const scenarios = ["--suite", "all", "--spec-version", revision, "--expected-failures", here(`${revision}.yaml`)];
  const args = [SUITE, "server", "--url", gateway.url, ...scenarios, ...process.argv.slice(2)];
  const [status] = await once(spawn(process.execPath, args, { stdio: "inherit" }), "close");
  if (status !== 0) process.exitCode = 1;
  await gateway.stop();
  rmSync(folder, { recursive: true });
}
