// Makes the live DOM equal to a newly fetched page. Nodes are reused, so that they keep their state.

/** The script writes the contents of these elements. */
const SCRIPT_OWNED_SELECTOR = "#notices, #connection-status, .form-error";
/** The user or the script sets these attributes. */
const LIVE_ATTRIBUTES = new Set(["open", "aria-busy"]);

/**
 * @typedef {object} MergeState
 * @property {Map<string, Element>} elementsById The live elements that have not been reused yet.
 * @property {Set<ChildNode>} unusedNodes Removed last, since they can contain an element that is reused.
 */

/**
 * Does not read `node.id`, since in a form that is the field with that name.
 * @param {Node} node
 */
function getId(node) {
  return node instanceof Element ? node.getAttribute("id") : null;
}

/**
 * @param {Element} liveElement
 * @param {Element} newElement
 */
function mergeAttributes(liveElement, newElement) {
  for (const name of liveElement.getAttributeNames()) {
    if (!newElement.hasAttribute(name) && !LIVE_ATTRIBUTES.has(name)) {
      liveElement.removeAttribute(name);
    }
  }
  for (const { name, value } of newElement.attributes) {
    if (liveElement.getAttribute(name) !== value && !LIVE_ATTRIBUTES.has(name)) {
      liveElement.setAttribute(name, value);
    }
  }
}

/**
 * Returns a key that is equal for nodes without an id that can replace each other.
 * @param {Node} node
 */
function getNodeKind(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("class")}` : node.nodeName;
}

/**
 * Returns the live node to reuse for `newNode`, or else a copy of `newNode` without its children.
 * @param {ChildNode} newNode
 * @param {Map<string, ChildNode[]>} siblingsByKind
 * @param {MergeState} state
 */
function takeLiveNode(newNode, siblingsByKind, state) {
  const id = getId(newNode);
  let liveNode;
  if (id === null) {
    liveNode = siblingsByKind.get(getNodeKind(newNode))?.shift();
  } else {
    liveNode = state.elementsById.get(id);
    state.elementsById.delete(id);
  }
  if (liveNode?.nodeName !== newNode.nodeName) {
    return document.importNode(newNode);
  }
  state.unusedNodes.delete(liveNode);
  return liveNode;
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} children
 * @param {MergeState} state
 */
function arrangeChildren(parent, children, state) {
  let nextNode = parent.firstChild;
  for (const child of children) {
    while (nextNode !== null && state.unusedNodes.has(nextNode)) {
      nextNode = nextNode.nextSibling;
    }
    if (child === nextNode) {
      nextNode = child.nextSibling;
    } else if (child.isConnected && parent.moveBefore) {
      // Unlike an insertion, this keeps the focus.
      parent.moveBefore(child, nextNode);
    } else {
      parent.insertBefore(child, nextNode);
    }
  }
}

/**
 * @param {Element} liveParent
 * @param {Element} newParent
 * @param {MergeState} state
 */
function mergeChildren(liveParent, newParent, state) {
  const anonymousNodes = [];
  for (const node of liveParent.childNodes) {
    state.unusedNodes.add(node);
    if (getId(node) === null) {
      anonymousNodes.push(node);
    }
  }
  const siblingsByKind = Map.groupBy(anonymousNodes, getNodeKind);
  const newNodes = [...newParent.childNodes];
  const liveNodes = newNodes.map((newNode) => takeLiveNode(newNode, siblingsByKind, state));
  arrangeChildren(liveParent, liveNodes, state);
  for (const [index, newNode] of newNodes.entries()) {
    mergeNode(liveNodes[index], newNode, state);
  }
}

/**
 * A field's attributes and children are only its default value, so typed text stays.
 * @param {ChildNode} liveNode
 * @param {ChildNode} newNode
 * @param {MergeState} state
 */
function mergeNode(liveNode, newNode, state) {
  if (liveNode instanceof Element && newNode instanceof Element) {
    if (!liveNode.matches(SCRIPT_OWNED_SELECTOR)) {
      mergeAttributes(liveNode, newNode);
      mergeChildren(liveNode, newNode, state);
    }
  } else if (liveNode.nodeValue !== newNode.nodeValue) {
    liveNode.nodeValue = newNode.nodeValue;
  }
}

/** @param {HTMLElement} newBody */
function mergeBody(newBody) {
  /** @type {MergeState} */
  const state = { elementsById: new Map(), unusedNodes: new Set() };
  for (const element of document.body.querySelectorAll("[id]")) {
    state.elementsById.set(getId(element) ?? "", element);
  }
  mergeChildren(document.body, newBody, state);
  for (const node of state.unusedNodes) {
    node.remove();
  }
}

/**
 * Keeps the focused element focused, and at its position on the screen.
 * @param {Document} newPage
 */
export function mergePage(newPage) {
  const focusedElement = document.activeElement;
  const oldTop = focusedElement?.getBoundingClientRect().top ?? 0;
  document.title = newPage.title;
  mergeBody(newPage.body);
  if (!(focusedElement instanceof HTMLElement) || focusedElement === document.body || !focusedElement.isConnected) {
    return;
  }
  focusedElement.focus({ preventScroll: true });
  if (oldTop >= 0 && oldTop < window.innerHeight) {
    window.scrollBy({ top: focusedElement.getBoundingClientRect().top - oldTop, behavior: "instant" });
  }
}
