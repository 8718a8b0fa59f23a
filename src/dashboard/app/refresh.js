// Fetches the current page again, and shows whether that works.
import { keepDraft, listEditedFields } from "./drafts.js";
import { mergePage } from "./merge.js";
import { updateRelativeTimes } from "./times.js";

const UNREACHABLE_TEXT = "Disconnected: this page is not updating. Check that `director ui` is running.";

let lastRefresh = Promise.resolve();
let isRefreshQueued = false;

/** @param {string} text Empty while the page is live. */
function setConnectionStatus(text) {
  document.body.classList.toggle("disconnected", text !== "");
  const status = document.getElementById("connection-status");
  if (status !== null && status.textContent !== text) {
    status.textContent = text;
  }
}

/** @param {string} html */
function applyPage(html) {
  const newPage = new DOMParser().parseFromString(html, "text/html");
  updateRelativeTimes(newPage);
  const focusedElement = document.activeElement;
  // The result of its submission decides what becomes of a busy form's text.
  const fields = listEditedFields(document).filter((field) => field.form?.ariaBusy !== "true");
  mergePage(newPage);
  for (const field of fields) {
    if (field.isConnected) {
      continue;
    }
    const draftField = keepDraft(field);
    if (field === focusedElement) {
      draftField.focus();
    }
  }
}

async function fetchAndApplyPage() {
  isRefreshQueued = false;
  let response;
  let text;
  try {
    response = await fetch(location.href);
    text = await response.text();
  } catch {
    setConnectionStatus(UNREACHABLE_TEXT);
    return;
  }
  if (!response.headers.get("content-type")?.startsWith("text/html")) {
    setConnectionStatus(`This page is not updating. ${text}`);
    return;
  }
  setConnectionStatus("");
  applyPage(text);
}

/** Resolves when the page shows the hub as of this call. At most one request runs, and one waits. */
export function refreshPage() {
  if (!isRefreshQueued) {
    isRefreshQueued = true;
    lastRefresh = lastRefresh.then(fetchAndApplyPage).catch(reportError);
  }
  return lastRefresh;
}
