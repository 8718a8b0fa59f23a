// The entry point of the web app. Every page also works without it, but is then not live.
import { submitForm } from "./app/actions.js";
import { watchChanges } from "./app/changes.js";
import { hasUnsentText } from "./app/drafts.js";
import { updateRelativeTimes } from "./app/times.js";

const TIME_UPDATE_INTERVAL_MS = 20_000;

/** @param {SubmitEvent} event */
function handleSubmit(event) {
  if (event.target instanceof HTMLFormElement && event.target.method === "post") {
    event.preventDefault();
    submitForm(event.target, event.submitter);
  }
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const { target } = event;
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.isComposing) {
    return;
  }
  if (event.key === "Enter" && hasModifier && target instanceof HTMLTextAreaElement) {
    event.preventDefault();
    target.form?.requestSubmit();
    return;
  }
  const isTyping = target instanceof Element && target.matches("input, textarea, select");
  const searchInput = document.getElementById("search-input");
  if (event.key === "/" && !hasModifier && !isTyping && searchInput instanceof HTMLInputElement) {
    event.preventDefault();
    searchInput.focus();
    searchInput.select();
  }
}

/** @param {BeforeUnloadEvent} event */
function handleBeforeUnload(event) {
  if (hasUnsentText()) {
    event.preventDefault();
  }
}

document.addEventListener("submit", handleSubmit);
document.addEventListener("keydown", handleKeyDown);
window.addEventListener("beforeunload", handleBeforeUnload);
updateRelativeTimes(document);
setInterval(() => updateRelativeTimes(document), TIME_UPDATE_INTERVAL_MS);
watchChanges();
