// Checks `director report` for 100,000 events in headless Chromium, and saves screenshots.
// usage: node report.mjs BINARY SCREENSHOT_DIRECTORY      It needs playwright-core, and chromium on PATH.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { appendFileSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  DISPLAYS,
  HISTORY_MS,
  INJECTED_MARKUP,
  VIEWPORT_HEIGHT,
  checkWidth,
  launchBrowser,
  recordUnexpectedEvents,
  writeLog,
} from "./support.mjs";

const MAX_REPORT_BYTES = 2 * 1024 * 1024;

/** Returns the report's URL. Throws if the report exceeds `MAX_REPORT_BYTES`. */
function generateReport(binaryPath, homeDirectory) {
  writeLog(homeDirectory, "billing", 40, "Which tax provider do we sign with?");
  writeLog(homeDirectory, "shop", 100_000, `${INJECTED_MARKUP} ${"x".repeat(150)}`);
  appendFileSync(join(homeDirectory, ".director/projects/billing/log.ndjson"), '{"id":"01J\n');
  const options = { cwd: homeDirectory, env: { HOME: homeDirectory }, maxBuffer: MAX_REPORT_BYTES, stdio: "pipe" };
  const reportPath = join(homeDirectory, "report.html");
  writeFileSync(reportPath, execFileSync(binaryPath, ["report"], options));
  return pathToFileURL(reportPath).href;
}

async function checkContent(page) {
  const firstSectionText = await page.locator("section").first().innerText();
  assert.match(firstSectionText, /Needs you.*tax provider.*<img src=x/s);
  assert.equal(await page.locator("img").count(), 0, "an event's body was parsed as HTML");
  assert.match(await page.locator(".warning").innerText(), /1 line in the log of billing cannot be read/);
  assert.equal(await page.locator("svg").count(), 2, "expected one timeline for each project");
}

async function checkRelativeTimes(page) {
  const age = page.locator(".urgent time[data-relative]").last();
  assert.match(await age.innerText(), /just now|minute/);
  await page.clock.fastForward(3 * 3_600_000);
  assert.equal(await age.innerText(), "3 hours ago");
}

async function checkFilter(page) {
  await page.getByRole("searchbox").fill("TAX provider");
  assert.equal(await page.locator("section:visible").count(), 1);
  assert.equal(await page.locator(".row:visible").count(), 1);

  await page.getByRole("searchbox").fill("billing");
  const billingRowCount = await page.locator("#project-billing .row").count();
  assert.equal(await page.locator(".row:visible").count(), billingRowCount + 1);

  await page.getByRole("searchbox").fill("");
  assert.equal(await page.locator(".row[hidden], section[hidden]").count(), 0);
  assert.equal(await page.getByText("Ask the zookeeper").isVisible(), false, "its list stayed expanded");
}

/** The word is at the end of the oldest decision, which is long and superseded. */
async function checkSupersededDecision(page, screenshotPath) {
  await page.getByRole("searchbox").fill("zookeeper");
  await page.screenshot({ path: screenshotPath });
  const row = page.locator(".row:visible");
  assert.match(await row.innerText(), /Ask the zookeeper.*superseded/s);
  const { top, bottom } = await page.evaluate(() => {
    return [...CSS.highlights.get("match")][0].getBoundingClientRect().toJSON();
  });
  assert.ok(top > 0 && bottom <= VIEWPORT_HEIGHT, `the match is at ${top}, outside the viewport`);

  await row.getByRole("link").click();
  await page.locator(".row:target").filter({ hasText: "Keep 5 rows" }).waitFor();
  await page.goBack();
  await page.getByText(/^1 of [\d,]+ entries match/).waitFor();

  await page.goto("about:blank");
  await page.goBack();
  assert.equal(await page.getByRole("searchbox").inputValue(), "zookeeper");
  assert.equal(await page.locator(".row:visible").count(), 1);
}

/** Filters by `filterText`, and returns the output of the page's command. */
async function runSuggestedCommand(page, filterText, options) {
  await page.getByRole("searchbox").fill(filterText);
  assert.match(await page.getByRole("status").innerText(), /^\d+ of [\d,]+ entries match. Not on this page: 7\d,\d{3} more/);
  return execSync(await page.locator("#search-hint code").innerText(), options);
}

async function checkOmittedEntries(page, binaryPath, homeDirectory) {
  const env = { HOME: homeDirectory, PATH: dirname(binaryPath) };
  const options = { cwd: homeDirectory, env, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" };
  assert.match(await runSuggestedCommand(page, "proxy's 5001", options), /Keep 5001 rows/);

  const month = new Date(Date.now() - HISTORY_MS / 2).toISOString().slice(0, 7);
  assert.match(await runSuggestedCommand(page, month, options), /Keep \d+ rows/);
}

const [binaryPath, screenshotDirectory] = process.argv.slice(2);
using homeDirectory = mkdtempDisposableSync(join(tmpdir(), "report-"));
const reportUrl = generateReport(resolve(binaryPath), homeDirectory.path);
await using browser = await launchBrowser(homeDirectory.path);

const backgroundColors = {};
for (const { name, colorScheme, width } of DISPLAYS) {
  const page = await browser.newPage({ colorScheme, viewport: { width, height: VIEWPORT_HEIGHT } });
  const unexpectedEvents = recordUnexpectedEvents(page, "file:");
  await page.clock.install();
  await page.goto(reportUrl);
  await page.screenshot({ path: join(screenshotDirectory, `${name}.png`) });

  await checkContent(page);
  await checkWidth(page, width);
  await checkRelativeTimes(page);
  await checkFilter(page);
  await checkSupersededDecision(page, join(screenshotDirectory, `${name}-filtered.png`));
  assert.deepEqual(unexpectedEvents, []);
  backgroundColors[name] = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
}
assert.notEqual(backgroundColors.dark, backgroundColors.light);

const page = await browser.newPage();
await page.goto(reportUrl);
await checkOmittedEntries(page, resolve(binaryPath), homeDirectory.path);
