// Text that the user has typed and not sent.
import { createElement, showDismissibleMessage } from "./notices.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

/**
 * Returns the text fields of the action forms in `root` that the user has edited.
 * @param {ParentNode} root
 */
export function listEditedFields(root) {
  /** @type {NodeListOf<TextField>} */
  const fields = root.querySelectorAll("form[method=post] :is(textarea, input)");
  return [...fields].filter(isEditedTextField);
}

/** @param {TextField} field */
function isEditedTextField(field) {
  const isTextField = field.type === "textarea" || field.type === "text";
  return isTextField && field.value.trim() !== "" && field.value.trim() !== field.defaultValue.trim();
}

export function hasUnsentText() {
  return listEditedFields(document).length > 0 || document.querySelector(".kept-draft") !== null;
}

/**
 * Shows the text of a field that has left the page, and returns the field that has it now.
 * @param {TextField} removedField
 */
export function keepDraft(removedField) {
  const textarea = document.createElement("textarea");
  textarea.ariaLabel = "Your unsent text";
  textarea.value = removedField.value;
  textarea.setSelectionRange(removedField.selectionStart, removedField.selectionEnd);
  const draft = createElement("div", "kept-draft", "");
  draft.append(createElement("p", "", "This entry changed while you were typing. Your text was not sent."), textarea);
  showDismissibleMessage(draft, "Discard");
  return textarea;
}
