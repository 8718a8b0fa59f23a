// The messages in #notices.

/** @type {(Element | null | undefined)[]} The entry of the last action, and its neighbors. */
let focusCandidates = [];

/**
 * Records where the focus returns when a message is dismissed.
 * @param {HTMLFormElement} form
 */
export function recordFocusOrigin(form) {
  const entry = form.closest("li, article");
  focusCandidates = [entry, entry?.nextElementSibling, entry?.previousElementSibling];
}

/** Without this, the next Tab would leave the page. */
function restoreFocus() {
  const entry = focusCandidates.find((candidate) => candidate?.isConnected);
  const target = entry?.querySelector("a") ?? document.querySelector("main");
  target?.focus({ preventScroll: true });
}

/**
 * @template {keyof HTMLElementTagNameMap} TagName
 * @param {TagName} tagName
 * @param {string} className
 * @param {string} text
 */
export function createElement(tagName, className, text) {
  const element = document.createElement(tagName);
  element.className = className;
  element.textContent = text;
  return element;
}

/**
 * Appends a button to `message` that removes it, and shows `message`.
 * @param {HTMLElement} message
 * @param {string} buttonText
 */
export function showDismissibleMessage(message, buttonText) {
  const button = createElement("button", "notice-dismiss", buttonText);
  button.addEventListener("click", () => {
    message.remove();
    restoreFocus();
  });
  message.append(button);
  document.getElementById("notices")?.append(message);
}

/**
 * Replaces the previous notice, and returns the new one.
 * @param {string} text
 * @param {HTMLElement[]} controls
 */
export function showNotice(text, controls) {
  document.querySelector("#notices .notice")?.remove();
  const notice = createElement("div", "notice", "");
  notice.tabIndex = -1;
  notice.append(createElement("span", "notice-text", text), ...controls);
  showDismissibleMessage(notice, "Dismiss");
  return notice;
}

/**
 * @param {string} text
 * @param {HTMLElement[]} controls
 */
export function showErrorNotice(text, controls) {
  const notice = showNotice(text, controls);
  notice.classList.add("notice-error");
  return notice;
}
