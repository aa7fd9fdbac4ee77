import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "./browser.js";
import { openGateway, startConsole } from "./setup.js";

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** The page of a console beside a gateway. `complaints` are its errors, and its requests to anyone else. */
async function openPage(options, viewport = { width: 1100, height: 800 }) {
  const gateway = await openGateway(options);
  const served = await startConsole(gateway.folder);
  const page = await browser.newPage({ viewport });
  onTestFinished(() => page.close());
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(served.origin) || complaints.push(request.url()));
  await page.goto(served.url);
  await page.getByText("No call is waiting").waitFor();
  const ask = async (path, content = "Hello.") =>
    (await gateway.chat.call("write_note", { path, content })).rejection.approval_id;
  const card = (path) => page.locator("article", { hasText: path });
  return { ...gateway, ...served, page, complaints, ask, card };
}

const approveIn = (card) => card.getByRole("button", { name: "Approve" });

test("a waiting call appears, is approved from the page and runs, and its markup stays text", async () => {
  const { page, chat, folder, complaints, card } = await openPage({ approver: () => new Promise(() => {}) });
  const content = "<img src=x onerror=document.title=1><b>bold</b> &amp;";
  const call = chat.call("write_note", { path: "markup.md", content });
  expect(await card("markup.md").locator(".arguments dd").last().textContent()).toBe(`"${content}"`);
  await approveIn(card("markup.md")).click();
  expect(await call).toEqual({ ok: true, value: "Saved." });
  expect(readFileSync(join(folder, "notes/markup.md"), "utf8")).toBe(content);

  await page.getByRole("link", { name: "Calls" }).click();
  const row = page.locator(".call", { has: page.getByText("ok", { exact: true }) });
  await row.locator("summary").click();
  await row.getByText("A person approved it.").waitFor();
  expect(await row.locator(".arguments dd").last().textContent()).toBe(`"${content}"`);
  await page.getByText(/\d+ records verified/).waitFor();
  await page.getByRole("link", { name: "Tools" }).click();
  await page.locator(".tool summary", { hasText: "Save a <b>note</b>." }).waitFor();
  expect(await page.locator("img, b").count()).toBe(0);
  expect(complaints).toEqual([]);
});

test("invisible characters are written out, and a long value is whole, also in a narrow window", async () => {
  const { page, ask, card, chat } = await openPage({}, { width: 360, height: 700 });
  const content = `${"x".repeat(100_000)}\u200bend`;
  await ask("long.md", content);
  await ask("hidden.md", "pay\u200b\u00a0now");
  await chat.call("odd\u202ename", {});
  expect(await card("long.md").locator(".arguments dd").last().textContent()).toBe(
    `"${"x".repeat(100_000)}\\u200bend"`,
  );
  await card("hidden.md").waitFor();
  expect(await card("hidden.md").locator("mark").allTextContents()).toEqual(["\\u200b", "\\u00a0"]);
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect(await overflow()).toBeLessThanOrEqual(0);
  await page.getByRole("link", { name: "Calls" }).click();
  await page.locator("summary", { hasText: "odd\\u202ename" }).click();
  expect(await overflow()).toBeLessThanOrEqual(0);
});

test("no button moves when requests come, go or are answered, or when the console stops", async () => {
  const { page, ask, card, boundary, stop } = await openPage({}, { width: 400, height: 1400 });
  const first = await ask("first-note.md");
  await ask("second.md");
  await ask("third.md");
  const place = () => approveIn(card("third.md")).boundingBox();
  const before = await place();
  await card("second.md").getByRole("button", { name: "Deny" }).click();
  await card("second.md").getByText("Denied.").waitFor();
  await boundary.approvals.deny(first);
  await ask("fourth.md", "line\n".repeat(500));
  await card("fourth.md").waitFor();
  await card("first-note.md").getByText("Answered elsewhere").waitFor();
  await stop();
  await page.getByText("The console has stopped").waitFor();
  expect(await place()).toEqual(before);
});

test("a click on a card that has only just come to its place does nothing", async () => {
  const { page, ask, card, boundary } = await openPage();
  await page.evaluate(() => {
    const list = document.getElementById("requests");
    new MutationObserver(() => list.querySelector("article button").click()).observe(list, { childList: true });
  });
  await ask("one.md");
  await ask("two.md");
  await card("one.md").getByRole("button", { name: "Deny" }).click();
  await card("one.md").getByText("Denied.").waitFor();
  await card("two.md").waitFor();
  await page.getByRole("button", { name: "Clear answered" }).click();
  await approveIn(card("two.md")).click({ trial: true });
  expect((await boundary.approvals.list()).map(({ args }) => args.path)).toEqual(["two.md"]);
});

test("it works by keyboard, keeps its token over a reload, and lists new calls by itself", async () => {
  const { page, ask, card, chat, token } = await openPage();
  await ask("keys.md");
  expect(page.url()).not.toContain(token);
  await page.reload();
  await card("keys.md").locator("[aria-disabled=false]").first().waitFor();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Tab", "Tab", "Enter");
  await card("keys.md").getByText("Approved.").waitFor();
  await page.getByRole("link", { name: "Calls" }).press("Enter");
  await page.locator(".call").waitFor();
  await chat.call("write_note", { path: "../up.md", content: "" });
  await page.locator("summary", { hasText: "invalid_arguments" }).waitFor();
  await page.getByRole("searchbox").pressSequentially("keys.md");
  await page.locator("summary", { hasText: "invalid_arguments" }).waitFor({ state: "detached" });
  await press("Tab", "Tab", "Tab", "Enter");
  await page.locator(".stages .stopped", { hasText: "Authorize" }).waitFor();
});

test("without the token the page says what to open", async () => {
  const { origin } = await openPage();
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(origin);
  expect(await page.locator("#approvals-problem:not(:empty)").textContent()).toContain("Open the whole address");
});
