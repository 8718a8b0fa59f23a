// Posts the forms of actions, and shows their results.
import { keepDraft, listEditedFields } from "./drafts.js";
import { createElement, recordFocusOrigin, showErrorNotice, showNotice } from "./notices.js";
import { refreshPage } from "./refresh.js";

/**
 * @typedef {object} ActionRequest
 * @property {string} name
 * @property {Record<string, string>} form
 *
 * @typedef {object} ActionResult
 * @property {string} message
 * @property {string} page_path The page that shows the result.
 * @property {ActionRequest | null} undo
 */

const UNREACHABLE_TEXT = "The server did not respond. Check that `director ui` is running, then try again.";

/**
 * Returns the result, or the text of the error.
 * @param {string} path
 * @param {URLSearchParams} fields
 * @returns {Promise<ActionResult | string>}
 */
async function postAction(path, fields) {
  try {
    const response = await fetch(path, { method: "POST", headers: { accept: "application/json" }, body: fields });
    return response.ok ? await response.json() : (await response.text()).trim();
  } catch {
    return UNREACHABLE_TEXT;
  }
}

/** @param {ActionRequest} request */
function createUndoButton(request) {
  const button = createElement("button", "notice-undo", "Undo");
  button.addEventListener("click", () => undoAction(request), { once: true });
  return button;
}

/** @param {ActionRequest} request */
async function undoAction(request) {
  const result = await postAction(`/actions/${request.name}`, new URLSearchParams(request.form));
  if (typeof result === "string") {
    showErrorNotice(result, [createUndoButton(request)]).focus({ preventScroll: true });
    return;
  }
  await showResult({ ...result, undo: null });
}

/** @param {ActionResult} result */
async function showResult(result) {
  const controls = [];
  if (result.undo !== null) {
    controls.push(createUndoButton(result.undo));
  }
  if (result.page_path !== location.pathname) {
    const link = createElement("a", "notice-link", "View");
    link.href = result.page_path;
    controls.push(link);
  }
  const notice = showNotice(result.message, controls);
  await refreshPage();
  // The focused element has left the page, or was collapsed.
  if (document.activeElement === document.body || !document.activeElement?.checkVisibility()) {
    notice.focus({ preventScroll: true });
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
function readFormFields(form, submitter) {
  const fields = new URLSearchParams();
  for (const [name, value] of new FormData(form, submitter)) {
    fields.append(name, String(value));
  }
  return fields;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 */
function showFormError(form, text) {
  const errorElement = form.querySelector(".form-error");
  if (errorElement?.isConnected) {
    errorElement.textContent = text;
  } else {
    showErrorNotice(text, []);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export async function submitForm(form, submitter) {
  if (form.ariaBusy === "true") {
    return;
  }
  form.ariaBusy = "true";
  recordFocusOrigin(form);
  form.querySelector(".form-error")?.replaceChildren();
  const fields = readFormFields(form, submitter);
  const result = await postAction(submitter?.getAttribute("formaction") ?? form.action, fields);
  form.ariaBusy = null;

  // The user can have typed on while the request ran.
  const isEditedSince = listEditedFields(form).some((field) => field.value !== fields.get(field.name));
  if (typeof result !== "string" && !isEditedSince) {
    form.reset();
    form.closest("details")?.removeAttribute("open");
  }
  if (!form.isConnected) {
    for (const field of listEditedFields(form)) {
      keepDraft(field);
    }
  }
  if (typeof result === "string") {
    showFormError(form, result);
  } else {
    await showResult(result);
  }
}
