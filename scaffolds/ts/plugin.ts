// A director view. director.d.ts declares the functions that it can call.
import * as ledger from "director:projection/ledger@1.1.0";

/** Iterates over the entries that have `lifecycle`, fetching one page at a time. */
function* iterateEntries(projectKey: string, lifecycle: string): Generator<ledger.Entry> {
  const filter: ledger.Filter = { lifecycle, escalated: false, newestFirst: false };
  let page = ledger.entries(projectKey, filter, undefined);
  while (page.length > 0) {
    yield* page;
    page = ledger.entries(projectKey, filter, page.at(-1)?.id);
  }
}

function renderOpenItems(request: ledger.Request): string {
  const projectKeys = request.project === undefined ? ledger.projects() : [request.project];
  let out = "";
  for (const projectKey of projectKeys) {
    out += `# Open items in ${projectKey}\n`;
    for (const item of iterateEntries(projectKey, "open")) {
      out += `- ${item.id} ${item.body.replaceAll("\n", " ")}\n`;
    }
  }
  return out;
}

export function render(request: ledger.Request): string {
  try {
    return renderOpenItems(request);
  } catch (error) {
    // Only a thrown string becomes director's error message.
    if (error instanceof Error) {
      throw `${error}\n${error.stack}`;
    }
    throw String(error);
  }
}
