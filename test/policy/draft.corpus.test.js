import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { advertise } from "../../src/doors/advertise.ts";
import { draftPolicy } from "../../src/policy/draft/draft.ts";
import { loadPolicy } from "../../src/policy/load.ts";
import { scratch } from "../scratch.js";

const LISTS = fileURLToPath(new URL("../../../shared/corpus/tool-lists", import.meta.url));
const SERVER = fileURLToPath(new URL("../fixtures/list-server.js", import.meta.url));

test("every public tool list gets a policy that starts, and most tools are served", { timeout: 600_000 }, async () => {
  const base = scratch();
  const ajv = new Ajv();
  const files = readdirSync(LISTS);
  let listed = 0;
  let served = 0;
  for (const file of files) {
    const { tools } = JSON.parse(readFileSync(join(LISTS, file), "utf8"));
    const entry = { command: process.execPath, args: [SERVER, join(LISTS, file)] };
    const draft = draftPolicy([{ name: "upstream", entry, folders: [], tools }], { base, schemaUrl: "schema.json" });
    const config = join(base, `${file}.yaml`);
    writeFileSync(config, draft.text);

    const options = await loadPolicy(config);
    try {
      const entries = options.tools.map(({ current }) => advertise(current));
      const promised = draft.tools.filter((tool) => tool.served).map(({ name }) => name);
      expect(
        entries.map(({ name }) => name),
        file,
      ).toEqual(promised);
      for (const { name, inputSchema } of entries) {
        expect(ajv.validateSchema(inputSchema), `${file} ${name}`).toBe(true);
        expect(JSON.stringify(inputSchema), `${file} ${name}`).not.toMatch(/"(?:\$ref|allOf|oneOf|x-kind|x-notes)":/);
      }
      listed += tools.length;
      served += entries.length;
    } finally {
      await options.resources.close();
    }
  }
  console.log(`${files.length} policies serve ${served} of ${listed} tools`);
  expect(files).toHaveLength(287);
  expect(served / listed).toBeGreaterThanOrEqual(0.85);
});
