import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../scratch.js";

/** `files` on a system where no path leads through an open descriptor, whether or not it has a /proc. */
async function filesOn(platform, hasProc) {
  const inProc = (path) => path.startsWith("/proc/");
  vi.resetModules();
  vi.doMock("node:fs", async (original) => {
    const fs = await original();
    return { ...fs, existsSync: (path) => (inProc(path) ? hasProc : fs.existsSync(path)) };
  });
  vi.doMock("node:fs/promises", async (original) => {
    const fs = await original();
    return { ...fs, realpath: async (path) => (inProc(path) ? path : fs.realpath(path)) };
  });
  const { files } = await import("../../src/kinds/files.ts");
  const system = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  onTestFinished(() => system.mockRestore());
  return files;
}

test.each([
  ["linux", false],
  ["sunos", true],
])("on %s (/proc: %s), files are saved and read, and a swapped folder is noticed", async (platform, hasProc) => {
  const base = scratch({ "docs/a.md": "", "outside/b.md": "secret" });
  const docs = (await filesOn(platform, hasProc))({ kind: "path", under: join(base, "docs") });
  await docs.write("sub/b.md", "B");
  expect(await docs.read("sub/b.md")).toBe("B");
  const pending = docs.read("sub/b.md");
  renameSync(join(base, "docs/sub"), join(base, "was"));
  symlinkSync(join(base, "outside"), join(base, "docs/sub"));
  await expect(pending).rejects.toThrow("changed while");
});
