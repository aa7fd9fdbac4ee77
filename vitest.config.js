import { defineConfig } from "vitest/config";

const project = (name, include, exclude = []) => ({
  test: { name, include, exclude, testTimeout: 60_000, hookTimeout: 60_000 },
});

export default defineConfig({
  test: {
    // Most tests wait for a child process, so no core is kept free.
    maxWorkers: "100%",
    projects: [
      project("unit", ["test/**/*.test.js"], ["**/*.corpus.test.js", "**/*.service.test.js"]),
      project("corpus", ["test/**/*.corpus.test.js"]),
      project("services", ["test/**/*.service.test.js"]),
    ],
  },
});
