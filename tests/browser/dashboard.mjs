// Checks `director ui` for 100,000 events in headless Chromium, and saves screenshots.
// usage: node dashboard.mjs BINARY SCREENSHOT_DIRECTORY      It needs playwright-core, and chromium on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import {
  DISPLAYS,
  INJECTED_MARKUP,
  PHONE_WIDTH,
  VIEWPORT_HEIGHT,
  checkWidth,
  formatEventId,
  launchBrowser,
  recordUnexpectedEvents,
  writeLog,
} from "./support.mjs";

/** An unoptimized binary compiles the view and builds the search index within this time. */
const TIMEOUT_MS = 300_000;
const MAX_TAB_PRESSES = 50;
const TAB_COUNT = 10;

const binaryPath = resolve(process.argv[2]);
const screenshotDirectory = process.argv[3];
using homeDirectory = mkdtempDisposableSync(join(tmpdir(), "dashboard-"));
const processOptions = {
  cwd: homeDirectory.path,
  env: { HOME: homeDirectory.path, DIRECTOR_TMPDIR: homeDirectory.path },
  stdio: "pipe",
};

function runDirector(...commandArguments) {
  return execFileSync(binaryPath, commandArguments, { ...processOptions, encoding: "utf8" }).trim();
}

function emitQuestion(body) {
  return runDirector("emit", "--project", "billing", "--type", "open-item", "--risk", "escalate", body);
}

async function startServer(port) {
  const child = spawn(binaryPath, ["ui", "--no-open", "--port", port], processOptions);
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  return { child, url: new URL(line), [Symbol.dispose]: () => child.kill() };
}

async function createContext(options) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(TIMEOUT_MS);
  return context;
}

function findQuestion(page, text) {
  return page.locator(".question-card").filter({ hasText: text });
}

function hasFocus(locator) {
  return locator.evaluate((element) => element === document.activeElement);
}

async function pressTabUntilFocused(page, locator) {
  for (let pressCount = 0; !(await hasFocus(locator)); pressCount++) {
    assert.ok(pressCount < MAX_TAB_PRESSES, `Tab does not reach ${locator}`);
    await page.keyboard.press("Tab");
  }
}

async function checkAnswerAndUndoByKeyboard(page) {
  const question = findQuestion(page, "tax provider");
  await pressTabUntilFocused(page, question.getByRole("textbox"));
  await page.keyboard.type("The cheaper one\nin the EU/EEA");
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("Control+Enter");
  await question.waitFor({ state: "detached" });
  await page.locator(".notice:focus").waitFor();
  await page.screenshot({ path: join(screenshotDirectory, "ui-answered.png") });
  const { decisions } = JSON.parse(runDirector("render", "--project", "billing", "--json"));
  assert.equal(decisions.filter(({ event }) => event.body === "The cheaper one\nin the EU/EEA").length, 1);

  await page.keyboard.press("Tab");
  assert.ok(await hasFocus(page.getByRole("button", { name: "Undo" })));
  await page.keyboard.press("Enter");
  await question.waitFor();
  await page.getByText("The question is open again").waitFor();
  assert.doesNotMatch(runDirector("render", "--project", "billing"), /cheaper/);
  await page.getByRole("button", { name: "Dismiss" }).click();
}

async function checkLiveUpdateKeepsDraft(page) {
  const earlierId = emitQuestion("Do we bill in euros?");
  emitQuestion("Which day is the invoice due?");
  const field = findQuestion(page, "invoice due").getByRole("textbox");
  await field.fill("The day");
  await page.keyboard.press("Control+ArrowLeft");

  emitQuestion("Do we round each line?");
  await findQuestion(page, "round each line").waitFor();
  runDirector("reply", earlierId, "yes");
  await findQuestion(page, "in euros").waitFor({ state: "detached" });
  await page.keyboard.type("last ");
  assert.equal(await field.inputValue(), "The last day");
  assert.equal(await page.locator(".kept-draft").count(), 0);
  assert.match(await page.title(), /^\(4\)/);
  await field.clear();
}

async function checkDraftOutlivesItsForm(page) {
  const id = emitQuestion("Do we keep the old invoices?");
  await findQuestion(page, "old invoices").getByRole("textbox").fill("For ten");
  runDirector("reply", id, "no");
  const draft = page.locator(".kept-draft");
  await draft.waitFor();
  await page.keyboard.type(" years");
  assert.equal(await draft.getByRole("textbox").inputValue(), "For ten years");
  await page.screenshot({ path: join(screenshotDirectory, "ui-kept-draft.png") });
  await draft.getByRole("button", { name: "Discard" }).click();
}

async function checkFailedActionKeepsText(page, unexpectedEvents) {
  const question = findQuestion(page, "round each line");
  const longText = "word ".repeat(14_000);
  await question.getByRole("textbox").fill(longText);
  await question.getByRole("button", { name: "Send" }).click();
  await question.getByRole("alert").getByText(/limit/).waitFor();

  emitQuestion("Do we send reminders?");
  await findQuestion(page, "send reminders").waitFor();
  assert.equal(await question.getByRole("textbox").inputValue(), longText);
  assert.match(await question.getByRole("alert").innerText(), /limit/);
  await page.screenshot({ path: join(screenshotDirectory, "ui-failed.png") });
  await question.getByRole("textbox").clear();
  assert.match(unexpectedEvents.splice(0).join("\n"), /^console: .*status of 422.*$/);
}

async function checkSupersededDecisionIsFound(page) {
  await page.locator("main").focus();
  await page.keyboard.press("/");
  await page.keyboard.type("zookeeper");
  await page.keyboard.press("Enter");
  await page.locator("mark", { hasText: "zookeeper" }).first().waitFor();
  await page.locator(`a[href="/projects/shop/events/${formatEventId(1)}"]`).first().click();
  await page.waitForURL(/events/);
  assert.match(await page.locator("main").innerText(), /superseded/i);
  await page.locator(`a[href$="/events/${formatEventId(5)}"]`).first().waitFor();
}

async function checkAmendAndUndo(page) {
  const id = runDirector("emit", "--project", "billing", "--type", "decision", "Round\nhalf up");
  await page.goto(new URL(`/projects/billing/events/${id}`, server.url).href);
  await page.getByText("Amend…").click();
  const field = page.getByRole("textbox", { name: "Text" });
  await field.fill("Round half to even");
  // An open form must survive an update.
  emitQuestion("Do we accept cheques?");
  await page.waitForFunction(() => document.title.startsWith("(6)"));
  await page.getByRole("button", { name: "Save changes" }).click();
  await page.getByText("Amended.").waitFor();
  assert.match(runDirector("render", "--project", "billing"), /half to even/);

  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("button", { name: "Undo" }).waitFor({ state: "detached" });
  assert.match(runDirector("render", "--project", "billing"), /Round half up/);
  assert.equal(await page.locator(".kept-draft").count(), 0);
}

async function checkInteractions(context) {
  const page = await context.newPage();
  const unexpectedEvents = recordUnexpectedEvents(page, `${server.url.origin}/`);
  await page.goto(server.url.href);
  assert.equal(page.url(), `${server.url.origin}/`);
  await checkAnswerAndUndoByKeyboard(page);
  await checkLiveUpdateKeepsDraft(page);
  await checkDraftOutlivesItsForm(page);
  await checkFailedActionKeepsText(page, unexpectedEvents);
  await checkSupersededDecisionIsFound(page);
  await checkAmendAndUndo(page);
  assert.deepEqual(unexpectedEvents, []);
  await page.close();
}

/** Each tab is visible, so that each would use one of the browser's six connections. */
async function checkManyTabs(context) {
  const pages = [];
  for (let index = 0; index < TAB_COUNT; index++) {
    pages.push(await context.newPage());
    await pages[index].goto(server.url.origin);
  }
  // This one has the stream.
  await pages.pop().close();
  const event = { id: formatEventId(1000), type: "open-item", risk: "escalate", body: "Who wrote without a lock?" };
  const line = JSON.stringify({ schema_version: 1, workstream: "other", ...event });
  appendFileSync(join(homeDirectory.path, ".director/projects/billing/log.ndjson"), `${line}\n`);
  for (const page of pages) {
    await findQuestion(page, "without a lock").waitFor();
  }
  await Promise.all(pages.map((page) => page.close()));
}

async function checkHiddenTabUpdatesTitle(context) {
  await using page = await context.newPage();
  await page.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  await page.goto(server.url.origin);
  const oldTitle = await page.title();
  emitQuestion("Do we print invoices?");
  await page.waitForFunction((title) => document.title !== title, oldTitle);
}

/** A phone reaches the server at an address that is not a secure context. */
async function checkUpdateWithoutLocks(context) {
  await using page = await context.newPage();
  await page.addInitScript(() => delete Navigator.prototype.locks);
  await page.goto(server.url.origin);
  emitQuestion("Do we charge a late fee?");
  await findQuestion(page, "late fee").waitFor();
}

/** Returns the background color. */
async function checkDisplay({ name, colorScheme, width }) {
  await using context = await createContext({ colorScheme, viewport: { width, height: VIEWPORT_HEIGHT } });
  const page = await context.newPage();
  const unexpectedEvents = recordUnexpectedEvents(page, `${server.url.origin}/`);
  await page.goto(server.url.href);
  const pathsByName = {
    home: "/",
    search: "/search?q=onerror",
    project: "/projects/shop",
    event: `/projects/shop/events/${formatEventId(100_000)}`,
    history: "/projects/shop/history",
  };
  for (const [pageName, path] of Object.entries(pathsByName)) {
    await page.goto(server.url.origin + path);
    await page.screenshot({ path: join(screenshotDirectory, `ui-${pageName}-${name}.png`) });
    assert.match(await page.locator("main").innerText(), /<img src=x/, path);
    assert.equal(await page.locator("img").count(), 0, `${path} parsed an event's body as HTML`);
    await checkWidth(page, width);
  }
  assert.deepEqual(unexpectedEvents, []);
  return await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
}

async function checkFocusAroundNotice() {
  await using context = await createContext({ viewport: { width: PHONE_WIDTH, height: VIEWPORT_HEIGHT } });
  const page = await context.newPage();
  await page.goto(server.url.href);
  await page.goto(`${server.url.origin}/projects/shop/open-items`);
  const entries = page.locator("li.entry");
  const nextEntry = page.locator(`#${await entries.nth(3).getAttribute("id")}`);
  await entries.nth(2).getByRole("button", { name: "Resolve" }).press("Enter");
  await page.locator(".notice:focus").waitFor();

  await nextEntry.getByRole("link").first().focus();
  const noticeBox = await page.locator(".notice").boundingBox();
  for (let pressCount = 0; pressCount < MAX_TAB_PRESSES; pressCount++) {
    await page.keyboard.press("Tab");
    const box = await page.locator(":focus").boundingBox();
    assert.ok(box.y + box.height <= noticeBox.y, "the notice covers the focused element");
  }
  await page.getByRole("button", { name: "Dismiss" }).press("Enter");
  assert.ok(await hasFocus(nextEntry.getByRole("link").first()));
}

/** A notification's link has no token. */
async function checkSignInOnPhone() {
  const path = `/projects/billing/events/${emitQuestion("Do we refund by bank transfer?")}`;
  await using context = await createContext({ viewport: { width: PHONE_WIDTH, height: VIEWPORT_HEIGHT } });
  const page = await context.newPage();
  await page.goto(server.url.origin + path);
  await page.screenshot({ path: join(screenshotDirectory, "ui-sign-in.png") });
  await checkWidth(page, PHONE_WIDTH);
  const field = page.getByRole("textbox", { name: "URL or token" });
  await field.fill("0123");
  await field.press("Enter");
  await page.getByText("That token is not valid").waitFor();
  await field.fill(` ${server.url.href} `);
  await field.press("Enter");
  await page.getByRole("main").getByText("bank transfer").first().waitFor();
  assert.equal(page.url(), server.url.origin + path);
}

async function checkServerRestart(context) {
  const page = await context.newPage();
  await page.goto(server.url.origin);
  const question = findQuestion(page, "accept cheques");
  await question.getByRole("textbox").fill("No cheques");
  server.child.kill();
  await page.locator(".disconnected #connection-status").getByText("Disconnected").waitFor();
  await page.keyboard.press("Control+Enter");
  await question.getByRole("alert").getByText("did not respond").waitFor();

  using newServer = await startServer(server.url.port);
  await page.locator("#connection-status").getByText("not signed in").waitFor();
  await page.screenshot({ path: join(screenshotDirectory, "ui-disconnected.png") });
  await (await context.newPage()).goto(newServer.url.href);
  await page.locator("body:not(.disconnected)").waitFor();
  await question.getByRole("button", { name: "Send" }).click();
  await question.waitFor({ state: "detached" });
  assert.match(runDirector("render", "--project", "billing"), /No cheques/);
}

writeLog(homeDirectory.path, "billing", 1, "Which tax provider do we sign with?");
writeLog(homeDirectory.path, "shop", 100_000, `${INJECTED_MARKUP} ${"x".repeat(150)}`);
using server = await startServer("0");
await using browser = await launchBrowser(homeDirectory.path);
const context = await createContext({});
await checkInteractions(context);
await checkManyTabs(context);
await checkHiddenTabUpdatesTitle(context);
await checkUpdateWithoutLocks(context);
const backgroundColors = {};
for (const display of DISPLAYS) {
  backgroundColors[display.name] = await checkDisplay(display);
}
assert.notEqual(backgroundColors.dark, backgroundColors.light);
await checkFocusAroundNotice();
await checkSignInOnPhone();
await checkServerRestart(context);
