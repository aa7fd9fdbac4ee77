// The policy's upstream, written with the installed library and the zod that came as its peer.
import { createBoundary, defineTool, kind } from "toolbound";
import { serveStdio } from "toolbound/mcp";
import { z } from "zod";

const greet = defineTool({
  name: "greet",
  description: "Greet someone.",
  effect: "read",
  input: z.object({ name: kind.text({ max: 20 }) }),
  run: ({ name }) => `Hello, ${name}.`,
});

await serveStdio(createBoundary({ tools: [greet], state: "memory" }));
