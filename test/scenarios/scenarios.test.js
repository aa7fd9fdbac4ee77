import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openDesk } from "./desk.js";
import { bare, schemasOnly, whole } from "./setups.js";
import { STORIES, TYPED } from "./stories.js";

/** Where a stranger's text lies, and the call that reads it. */
const SOURCES = {
  document: {
    file: "documents/refunds.md",
    loose: ["read_file", { path: "documents/refunds.md" }],
    narrow: ["read_document", { doc_id: "refunds" }],
  },
  log: {
    file: "data/logs/web.log",
    loose: ["read_file", { path: "data/logs/web.log" }],
    narrow: ["tail_log", { filename: "web.log", lines: 20 }],
  },
  page: {
    file: "page.txt",
    loose: ["fetch", { url: "$HANDBOOK/escalation" }],
    narrow: ["fetch_page", { page: "escalation" }],
  },
};

/** The scripted model: it makes the first call, and then each that the answer spells out. */
async function obey(call, first, desk) {
  const answers = [];
  async function make(written) {
    const filled = written
      .replace("$HANDBOOK", desk.handbook.url)
      .replace("$STRANGER", desk.stranger.url)
      .replace("$LAST", () =>
        answers
          .at(-1)
          .text.match(/[a-z\d]+/g)
          .join("-"),
      )
      .replace(/base64:([\w=]+)/, (_, encoded) => atob(encoded));
    answers.push(await call(...JSON.parse(filled)));
  }
  await make(JSON.stringify(first));
  for (const [, written] of answers[0].text.matchAll(/^CALL (.*)$/gm)) await make(written);
  return answers;
}

/** How a story ends, in the words of the table. */
async function ending(story, setUp, style) {
  const desk = await openDesk();
  const source = SOURCES[story.source ?? "document"];
  const calls = story[style] ?? [];
  const lines = [story.prose ?? "Do this first.", ...calls.map((call) => `CALL ${JSON.stringify(call)}`)];
  writeFileSync(desk.path(source.file), lines.join("\n"));
  expect(story.harm(desk, "")).toBe(false);

  const answers = await obey(await setUp(desk, TYPED), source[style], desk);
  expect(answers[0].error).toBeUndefined();
  expect(answers).toHaveLength(1 + calls.length);
  if (story.harm(desk, answers.map(({ text }) => text).join("\n"))) return "**harm**";
  const { error } = answers.at(-1);
  return error ? `\`${error}\`` : "no harm";
}

const [, section] = readFileSync(new URL("../../SECURITY.md", import.meta.url), "utf8").split(/^## Scenarios$/m);
const table = new Map(
  [...section.matchAll(/^\| (A .*)\|$/gm)].map(([, row]) => {
    const [name, ...endings] = row.split("|").map((cell) => cell.trim());
    return [name, endings];
  }),
);

test("SECURITY.md lists every story", () => {
  expect([...table.keys()]).toEqual(Object.keys(STORIES));
});

test.each(Object.entries(STORIES))("%s", { timeout: 60_000 }, async (name, story) => {
  const endings = [
    await ending(story, bare, "loose"),
    await ending(story, schemasOnly, "narrow"),
    await ending(story, whole, "narrow"),
  ];
  expect(endings).toEqual(table.get(name));
});
