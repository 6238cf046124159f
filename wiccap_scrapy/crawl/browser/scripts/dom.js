// Walks and serialises the DOM, with its open shadow roots.

const parentOf = node => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

function* elementsIn(root) {
  if (root.nodeType == Node.ELEMENT_NODE) yield root;
  if (root.shadowRoot) yield* elementsIn(root.shadowRoot);
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
  }
}

// Returns the text nodes in the order in which they are shown.
function textsIn(node, found = []) {
  if (node.nodeType == Node.TEXT_NODE) found.push(node);
  else if (!["script", "style"].includes(node.localName)) {
    const assigned = node.assignedNodes?.() ?? [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) textsIn(child, found);
  }
  return found;
}

// Returns the numbers of elements and of characters in the page.
function size() {
  const elements = [...elementsIn(document)];
  const roots = [document.body, ...elements.map(element => element.shadowRoot)].filter(Boolean);
  return [elements.length, roots.reduce((sum, root) => sum + root.textContent.length, 0)];
}

function looksIn(root) {
  const {HIDDEN, SPOKEN, STRUCK, RAISED, SMALL} = LOOKS;
  const size = element => parseFloat(getComputedStyle(element).fontSize);
  const looks = new Map();
  const add = (element, look) => looks.set(element, looks.get(element) | look);
  for (const element of elementsIn(root)) {
    if (!(element.firstChild || element.shadowRoot || element.matches("a, button, input"))) continue;
    if (element.closest("head") || element.matches("html, body")) continue;
    const style = getComputedStyle(element);
    const outer = getComputedStyle(parentOf(element));
    const isInvisible = style.visibility != "visible" && outer.visibility == "visible";
    if (style.display == "none" || style.opacity == "0" || isInvisible) add(element, HIDDEN);
    else if (style.fontSize == "0px" && !element.firstElementChild) add(element, HIDDEN);
    else if (style.position == "absolute" || style.position == "fixed" || style.overflow == "hidden") {
      const box = element.getBoundingClientRect();
      const isClipped = /^rect\(([01]px,? ?){4}\)/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);
      const isSpeck = style.overflow != "visible" && Math.min(box.width, box.height) <= 1;
      const isFarOff = Math.min(box.right + scrollX, box.bottom + scrollY) < -500;
      if (element.getClientRects().length && (isClipped || isSpeck || isFarOff)) add(element, SPOKEN);
    }
    if (style.textDecorationLine.includes("line-through")) add(element, STRUCK);
    if (style.verticalAlign == "super") add(element, RAISED);
  }
  let before;
  for (const text of textsIn(root)) {
    const element = parentOf(text);
    if (!/\d/.test(text.data) || looks.get(element) & (HIDDEN | SPOKEN)) continue;
    if (before && /^\W*\d\d\D*$/.test(text.data)) {
      const hasPoint = /^"[.,]"$/.test(getComputedStyle(element, "::before").content)
        || /^"[.,]"$/.test(getComputedStyle(before, "::after").content);
      if (hasPoint || size(element) < 0.85 * size(before)) add(element, SMALL);
    }
    before = element;
  }
  return looks;
}

// Returns an element's HTML, with its looks as attributes and its shadow roots as templates.
function markupOf(root) {
  const looks = looksIn(root);
  const shadowRoots = [...elementsIn(root)].map(element => element.shadowRoot).filter(Boolean);
  for (const [element, look] of looks) element.setAttribute(LOOK_MARK, look);
  let markup = root.outerHTML;
  if (shadowRoots.length) {
    const endTag = `</${root.localName}>`;
    markup = markup.slice(0, -(root.innerHTML + endTag).length) + root.getHTML({shadowRoots}) + endTag;
  }
  for (const element of looks.keys()) element.removeAttribute(LOOK_MARK);
  return markup;
}

// Returns the document's HTML. Each replacement is an element, and a function that rewrites its content.
function documentMarkup(replacements) {
  const fences = replacements.flatMap(([holder], number) => [
    holder.insertBefore(new Comment(`wiccap-rows ${number}`), holder.firstChild),
    holder.appendChild(new Comment(`wiccap-rows ${number}`)),
  ]);
  let markup = markupOf(document.documentElement);
  for (const fence of fences) fence.remove();
  replacements.forEach(([, rewrite], number) => {
    const parts = markup.split(`<!--wiccap-rows ${number}-->`);
    if (parts.length == 3) markup = parts[0] + rewrite(parts[1]) + parts[2];
  });
  return (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "") + markup;
}
