const MAX_HIGHLIGHTS = 500;
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const AGE_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

const filterInput = document.getElementsByTagName("input")[0];
const countOutput = document.getElementsByTagName("output")[0];
const searchHint = document.getElementById("search-hint");
const rows = selectAll(document, ".row").map((element) => ({ element, text: getRowText(element) }));
/** The `open` value that each `<details>` had before the filter opened it. */
const savedOpenStates = new Map();

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
function selectAll(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * Omits the links and commands, whose words belong to other entries.
 * @param {HTMLElement} element
 */
function getRowText(element) {
  const texts = selectAll(element, ":scope > :not(.hint)").map((child) => child.textContent);
  const projectNames = element.closest("[data-project]")?.getAttribute("data-project");
  return [projectNames, ...texts].join("\n").toLowerCase();
}

/** @param {HTMLElement} details */
function expandDetails(details) {
  savedOpenStates.set(details, details.hasAttribute("open"));
  details.toggleAttribute("open", true);
}

function restoreDetails() {
  for (const [details, isOpen] of savedOpenStates) {
    details.open = isOpen;
  }
  savedOpenStates.clear();
}

/**
 * Hides each section and list without a match, and expands whatever conceals one.
 * @param {HTMLElement[]} matchingElements
 * @param {string[]} words
 */
function revealMatches(matchingElements, words) {
  for (const container of selectAll(document, "section, .list")) {
    container.hidden = words.length > 0 && !container.querySelector(".row:not([hidden])");
  }
  if (words.length === 0) {
    return;
  }
  for (const list of selectAll(document, ".list:not([hidden])")) {
    expandDetails(list);
  }
  for (const details of matchingElements.flatMap((element) => selectAll(element, ".long"))) {
    const [headline, body] = Array.from(details.children, (child) => child.textContent.toLowerCase());
    if (words.some((word) => body.includes(word) && !headline.includes(word))) {
      expandDetails(details);
    }
  }
}

/**
 * @param {HTMLElement[]} matchingElements
 * @param {string[]} words
 */
function findMatchRanges(matchingElements, words) {
  if (words.length === 0) {
    return [];
  }
  const ranges = [];
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "gi");
  for (const element of matchingElements.slice(0, MAX_HIGHLIGHTS)) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = /** @type {Text} */ (walker.currentNode);
      for (const match of node.data.matchAll(pattern).take(MAX_HIGHLIGHTS - ranges.length)) {
        const range = new Range();
        range.setStart(node, match.index);
        range.setEnd(node, match.index + match[0].length);
        ranges.push(range);
      }
    }
  }
  return ranges;
}

/** @param {number} matchCount */
function formatMatchCount(matchCount) {
  const text = `${matchCount.toLocaleString("en")} of ${rows.length.toLocaleString("en")} entries match.`;
  const omittedCount = Number(countOutput.dataset.omittedCount);
  return omittedCount === 0 ? text : `${text} Not on this page: ${omittedCount.toLocaleString("en")} more.`;
}

/**
 * Returns the command that finds `text`, which may be a month or a date, in the whole history.
 * @param {string} text
 */
function formatSearchCommand(text) {
  const flags = searchHint?.dataset.flags;
  const dateMatch = /^(\d{4})-(0[1-9]|1[0-2])(-\d\d)?$/.exec(text);
  if (!dateMatch) {
    return `director search ${flags} -- '${text.replaceAll("'", "'\\''")}'`;
  }
  const [, year, month, day] = dateMatch;
  const lastDayOfMonth = new Date(Number(year), Number(month), 0).getDate();
  const [firstDate, lastDate] = day ? [text, text] : [`${text}-01`, `${text}-${lastDayOfMonth}`];
  return `director log ${flags} --since ${firstDate} --until ${lastDate} --limit 0`;
}

/** Returns the range of the first match, if there is one. */
function applyFilter() {
  const filterText = filterInput.value.trim();
  const words = filterText.toLowerCase().split(/\s+/).filter(Boolean);
  const matchingElements = [];
  for (const { element, text } of rows) {
    element.hidden = !words.every((word) => text.includes(word));
    if (!element.hidden) {
      matchingElements.push(element);
    }
  }
  restoreDetails();
  revealMatches(matchingElements, words);
  const ranges = findMatchRanges(matchingElements, words);
  CSS.highlights?.set("match", new Highlight(...ranges));
  document.body.classList.toggle("filtered", words.length > 0);
  countOutput.value = words.length > 0 ? formatMatchCount(matchingElements.length) : "";
  if (searchHint) {
    selectAll(searchHint, "code")[0].textContent = formatSearchCommand(filterText);
    searchHint.hidden = words.length === 0;
  }
  return ranges.at(0);
}

/** Each history entry has its own filter, so a link clears the filter and Back restores it. */
function restoreHistoryEntry() {
  filterInput.value = history.state?.filterText ?? "";
  applyFilter();
  const target = document.getElementById(location.hash.slice(1));
  if (target && !history.state) {
    target.closest(".list")?.setAttribute("open", "");
    target.scrollIntoView();
  }
}

/** @param {number} ageMs */
function formatAge(ageMs) {
  for (const [unit, unitMs] of AGE_UNITS) {
    if (ageMs >= unitMs) {
      return new Intl.RelativeTimeFormat("en").format(-Math.floor(ageMs / unitMs), unit);
    }
  }
  return "just now";
}

function refreshAges() {
  for (const element of document.getElementsByTagName("time")) {
    if (element.hasAttribute("data-relative")) {
      element.textContent = formatAge(Date.now() - Date.parse(element.dateTime));
    }
  }
}

filterInput.addEventListener("input", () => {
  const firstRange = applyFilter();
  scrollTo(0, 0);
  const matchBottom = firstRange?.getBoundingClientRect().bottom ?? 0;
  if (matchBottom > innerHeight) {
    scrollTo(0, matchBottom - innerHeight / 2);
  }
  history.replaceState({ filterText: filterInput.value }, "", location.href.split("#")[0]);
});
addEventListener("popstate", restoreHistoryEntry);
restoreHistoryEntry();
refreshAges();
setInterval(refreshAges, 30_000);
