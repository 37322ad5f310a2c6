// Bring the page up to date by changing only what differs. An element that stays keeps its focus,
// its selected text and its scroll position.

const HANDLERS = ["onclick", "onchange"];

/** Give an element these children, and keep those that it already has. */
function update(parent, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused !== parent && parent.contains(focused);
  const wanted = document.createDocumentFragment();
  wanted.append(...present(children));
  patchChildren(parent, wanted, [getSelection().anchorNode, focused]);
  if (!hadFocus || focused === document.activeElement) return;
  // The element has moved, perhaps to another list.
  const same = parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key ?? "")}"]`);
  (focused.isConnected ? focused : (same ?? parent)).focus({ preventScroll: true });
}

/** Return what makes two nodes the same one. A list item is known by what it holds. */
function identityOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  if (node.localName === "li" && node.firstChild) return `li ${identityOf(node.firstChild)}`;
  const key = node.getAttribute("data-key") ?? node.getAttribute("data-list");
  return `${node.localName} ${key ?? node.classList[0]}`;
}

/** `inUse` has the nodes that must not move, because moving would end a selection or the focus. */
function patchChildren(parent, wanted, inUse) {
  const unused = Map.groupBy([...parent.childNodes].reverse(), identityOf);
  const children = [...wanted.childNodes].map((fresh) => {
    const old = unused.get(identityOf(fresh))?.pop();
    if (old) patchNode(old, fresh, inUse);
    return old ?? fresh;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  const fixed = inUse.map((used) => children.find((node) => node.contains(used))).find(Boolean);
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next || node === fixed) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patchNode(old, fresh, inUse) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (old.getAttribute(name) === value) continue;
    // The security policy blocks a style attribute, but not the properties.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  const chosen = fresh.localName === "select" ? fresh.value : null;
  patchChildren(old, fresh, inUse);
  if (chosen !== null) old.value = chosen;
}

let pressEnded = Promise.resolve();

/** Wait for the end of a click or a drag. Whatever is under the pointer must stay until then. */
const afterPress = () => pressEnded;

addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || event.target.closest("select")) return; // Their menus take the release.
  pressEnded = new Promise((resolve) => {
    const listeners = new AbortController();
    function end() {
      listeners.abort();
      setTimeout(resolve); // The click follows the release.
    }
    for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
      addEventListener(name, end, { signal: listeners.signal });
    }
  });
});
