// @ts-check
// A director view. wit/projection.wit documents the functions that it can call.
import * as ledger from "director:projection/ledger@1.1.0";

/**
 * Iterates over the entries that have `lifecycle`, fetching one page at a time.
 * @param {string} projectKey
 * @param {string} lifecycle
 * @returns {Generator<ledger.Entry>}
 */
function* iterateEntries(projectKey, lifecycle) {
  const filter = { lifecycle, escalated: false, newestFirst: false };
  let page = ledger.entries(projectKey, filter, undefined);
  while (page.length > 0) {
    yield* page;
    page = ledger.entries(projectKey, filter, page.at(-1)?.id);
  }
}

/** @returns {string} */
function renderOpenItems() {
  let out = "";
  for (const projectKey of ledger.projects()) {
    out += `# Open items in ${projectKey}\n`;
    for (const item of iterateEntries(projectKey, "open")) {
      out += `- ${item.id} ${item.body.replaceAll("\n", " ")}\n`;
    }
  }
  return out;
}

/** @type {(request: ledger.Request) => string} */
export function render() {
  try {
    return renderOpenItems();
  } catch (error) {
    // Only a thrown string becomes director's error message.
    if (error instanceof Error) {
      throw `${error}\n${error.stack}`;
    }
    throw String(error);
  }
}
