// @ts-check
// A Mermaid graph of which decision superseded which. `--set edges=300` draws more than the newest 100.
import * as ledger from "director:projection/ledger@1.1.0";

const DEFAULT_MAX_EDGE_COUNT = 100;
const MAX_LABEL_CHARS = 60;

/**
 * Punctuation becomes an entity code such as `#34;`, so that a body cannot terminate its label.
 * @param {ledger.Entry} decision
 */
function formatNode({ id, body, lifecycle }) {
  const [firstLine] = body.split("\n");
  const headline = [...firstLine].slice(0, MAX_LABEL_CHARS).join("");
  const label = headline.replace(/[^\w .,\u{80}-\u{10ffff}]/gu, (character) => `#${character.codePointAt(0)};`);
  const classSuffix = lifecycle === "active" ? ":::active" : "";
  return `  ${id}["${label}"]${classSuffix}\n`;
}

/**
 * Fetches superseded decisions, newest first, until there are at least `minCount` or none remain.
 * @param {string} projectKey
 * @param {number} minCount
 */
function fetchSupersededDecisions(projectKey, minCount) {
  const filter = { kind: "decision", lifecycle: "superseded", escalated: false, newestFirst: true };
  /** @type {ledger.Entry[]} */
  const decisions = [];
  while (decisions.length < minCount) {
    const page = ledger.entries(projectKey, filter, decisions.at(-1)?.id);
    if (page.length === 0) {
      break;
    }
    decisions.push(...page);
  }
  return decisions;
}

/** @param {ledger.Request} request */
export function render({ project: projectKey, options }) {
  if (!projectKey) {
    throw "supersession needs one project; pass --project";
  }
  const maxEdgeCount = Number(new Map(options).get("edges") ?? DEFAULT_MAX_EDGE_COUNT);
  // One extra decision reveals whether any are omitted.
  const decisions = fetchSupersededDecisions(projectKey, maxEdgeCount + 1);

  /** @type {Set<string>} A set, because a node can be part of several edges. */
  const lines = new Set();
  for (const decision of decisions.slice(0, maxEdgeCount).toReversed()) {
    const successor = ledger.find(projectKey, decision.retiredBy ?? "");
    if (!successor) {
      continue;
    }
    lines.add(formatNode(decision));
    lines.add(formatNode(successor));
    lines.add(`  ${decision.id} --> ${successor.id}\n`);
  }
  if (decisions.length > maxEdgeCount) {
    lines.add('  older["older changes are left out"]\n');
  }
  return `flowchart LR\n  classDef active stroke-width:3px\n${[...lines].join("")}`;
}
