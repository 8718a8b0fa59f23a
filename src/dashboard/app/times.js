// Keeps ages such as "5 minutes ago" current.

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const AGE_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];
const AGE_FORMAT = new Intl.RelativeTimeFormat("en");

/** @param {number} ageMs */
function formatAge(ageMs) {
  for (const [unit, unitMs] of AGE_UNITS) {
    if (ageMs >= unitMs) {
      return AGE_FORMAT.format(-Math.floor(ageMs / unitMs), unit);
    }
  }
  return "just now";
}

/** @param {Document} page */
export function updateRelativeTimes(page) {
  for (const element of page.querySelectorAll("time[data-relative]")) {
    const time = Date.parse(element.getAttribute("datetime") ?? "");
    const text = formatAge(Date.now() - time);
    if (!Number.isNaN(time) && element.textContent !== text) {
      element.textContent = text;
    }
  }
}
