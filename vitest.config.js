import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { Spreading } from "./test/sequencer.js";
import { V8_OPTIONS } from "./test/warm/v8.js";

/** These need a process of their own, since they replace a module or register a global provider. */
const ISOLATED = ["test/**/{without-proc,child-windows,telemetry}.test.js"];
const [CORPUS, SERVICES] = ["test/**/*.corpus.test.js", "test/**/*.service.test.js"];
const SERVERS = "test/**/*.servers.test.js";

/** Vitest's own loader puts a getter before each import. `npm test` has just built, so there Node loads what tsc wrote. */
const FROM_BUILD = process.env.npm_lifecycle_event === "test" && {
  alias: [{ find: /^[./]+src\/(.*)\.ts$/, replacement: join(import.meta.dirname, "build/$1.js") }],
  server: { deps: { external: [new RegExp(`^${import.meta.dirname.replace(/\W/g, "\\$&")}/(build|dist)/`)] } },
};

const project = (name, settings) => ({ extends: true, test: { name, ...settings } });

// Node parses these certificates at every start, which can triple its cost. Tests trust only certificates that they made.
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  test: {
    // Many tests wait for a child process or a timer, and another worker can use that time.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: Spreading },
    execArgv: V8_OPTIONS,
    experimental: { fsModuleCache: true },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    setupFiles: ["test/restore.js"],
    projects: [
      // Files share a process, so the source and the frameworks are imported once for each worker.
      project("unit", {
        include: ["test/**/*.test.js"],
        exclude: [...ISOLATED, CORPUS, SERVICES, SERVERS],
        isolate: false,
        ...FROM_BUILD,
      }),
      project("isolated", { include: ISOLATED }),
      project("corpus", { include: [CORPUS], isolate: false }),
      project("services", { include: [SERVICES] }),
      project("servers", { include: [SERVERS] }),
    ],
  },
});
