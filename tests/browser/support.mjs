// The logs, the browser and the checks that the browser tests share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

export const INJECTED_MARKUP = "</p><img src=x onerror=alert(1)><script>alert(2)</script>";
export const HISTORY_MS = 200 * 86_400_000;
export const PHONE_WIDTH = 375;
export const DISPLAYS = [
  { name: "light", colorScheme: "light", width: 1100 },
  { name: "dark", colorScheme: "dark", width: 1100 },
  { name: "phone", colorScheme: "light", width: PHONE_WIDTH },
  { name: "phone-dark", colorScheme: "dark", width: PHONE_WIDTH },
];
export const VIEWPORT_HEIGHT = 900;

export function formatEventId(index) {
  return `01J${String(index).padStart(23, "0")}`;
}

/** Cycles through an open item, a decision, that item's resolution and a handoff. */
function generateEvent(index) {
  switch (index % 4) {
    case 0:
      return { type: "open-item", body: `Check the retry limit of queue ${index}` };
    case 1: {
      // Decisions form supersession chains of five.
      const refs = index % 20 === 1 ? [] : [formatEventId(index - 4)];
      let body = `Keep ${index} rows in a page, as the proxy times out above that`;
      if (index === 1) {
        body += `. ${"The measurements agree. ".repeat(12)}\n\n${"So do the logs. ".repeat(400)}Ask the zookeeper.`;
      }
      return { type: "decision", area: "api", refs, body };
    }
    case 2:
      // One item in a hundred stays open.
      if (index % 400 === 2) {
        return { type: "note", body: "Left for later" };
      }
      return { type: "open-item", status: "closed", refs: [formatEventId(index - 2)] };
    default: {
      const body = `Batch ${index} is migrated. Next: backfill the old orders`;
      return { type: "handoff", stage: "beta", next: "backfill the old orders", body };
    }
  }
}

/** Writes `eventCount` generated events, followed by one escalation. */
export function writeLog(homeDirectory, projectKey, eventCount, escalationBody) {
  const events = Array.from({ length: eventCount }, (_, index) => generateEvent(index));
  events.push({ type: "open-item", risk: "escalate", body: escalationBody });

  const workstream = `${projectKey}-main-1a2b3c4d`;
  const lines = [];
  for (const [index, event] of events.entries()) {
    // The exponent increases the event rate over time, so that the timeline's bars differ.
    const ageMs = (1 - index / events.length) ** 1.5 * HISTORY_MS;
    const ts = new Date(Date.now() - ageMs).toISOString();
    lines.push(`${JSON.stringify({ id: formatEventId(index), schema_version: 1, workstream, ts, ...event })}\n`);
  }

  const projectDirectory = join(homeDirectory, ".director/projects", projectKey);
  mkdirSync(projectDirectory, { recursive: true });
  writeFileSync(join(projectDirectory, "log.ndjson"), lines.join(""));
}

export function launchBrowser(homeDirectory) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, env: { ...process.env, HOME: homeDirectory } });
}

/** Returns an array that receives each dialog and error of `page`, and each request outside `allowedPrefix`. */
export function recordUnexpectedEvents(page, allowedPrefix) {
  const unexpectedEvents = [];
  page.on("request", (request) => {
    if (!request.url().startsWith(allowedPrefix)) {
      unexpectedEvents.push(`request: ${request.url()}`);
    }
  });
  page.on("dialog", async (dialog) => {
    unexpectedEvents.push(`dialog: ${dialog.message()}`);
    await dialog.dismiss();
  });
  page.on("console", (message) => {
    if (message.type() === "error") {
      unexpectedEvents.push(`console: ${message.text()}`);
    }
  });
  page.on("pageerror", (error) => unexpectedEvents.push(`error: ${error.message}`));
  return unexpectedEvents;
}

export async function checkWidth(page, viewportWidth) {
  const contentWidth = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(contentWidth <= viewportWidth, `content width ${contentWidth} exceeds viewport width ${viewportWidth}`);
}
