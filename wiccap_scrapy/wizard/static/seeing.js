// What a person sees in the page, as opposed to what the browser would hand a click to.

const PICTURES = "img, svg, svg *, video, canvas, input, select, textarea";
const CONTROLS = "a[href], area[href], button, [role=button], input:is([type=submit], [type=button], [type=image])";
const PASSED = "data-wdm-passed";
let passed = [];

/** The rules that let the pointer through the elements that `lookAt` has marked. */
export const POINTER_CSS = `
  * { pointer-events: auto !important; user-select: text !important; }
  [${PASSED}=whole], [${PASSED}]::before, [${PASSED}]::after { pointer-events: none !important; }`;

export const styleOf = (element, pseudo) => element.ownerDocument.defaultView.getComputedStyle(element, pseudo);
export const isVisible = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
export const floats = (element) => ["absolute", "fixed"].includes(styleOf(element).position);
export const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

const holds = (rect, x, y) => rect.left <= x && x <= rect.right && rect.top <= y && y <= rect.bottom;
const isPicture = (element) => element.matches(PICTURES) || styleOf(element).backgroundImage.includes("url(");
const isOpaque = (element) => !/^rgba|\//.test(styleOf(element).backgroundColor);

export function rangeOf(text) {
  const range = text.ownerDocument.createRange();
  range.selectNodeContents(text);
  return range;
}

/** Yields the text nodes below an element that are neither blank nor code. */
export function* textsIn(element) {
  const walker = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.data.trim() && !text.parentElement.matches("style, title")) yield text;
  }
}

/** A text for screen readers is clipped to a speck, or moved out of its element. */
export function isReadable(text) {
  let holder = text.parentElement;
  while (styleOf(holder).display === "contents") holder = holder.parentElement;
  const box = holder.getBoundingClientRect();
  return isVisible(holder) && box.width > 1 && overlap(box, rangeOf(text).getBoundingClientRect());
}

function showsAt(element, x, y) {
  const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return isPicture(element) || texts.some((text) => [...rangeOf(text).getClientRects()].some((r) => holds(r, x, y)));
}

/** A cover shows nothing of its own: it is a link's stretched pseudo-element, or an empty box laid over others. */
function isCover(element, x, y) {
  if (![...element.getClientRects()].some((rect) => holds(rect, x, y))) return !showsAt(element, x, y);
  const isEmpty = () => !textsIn(element).some(isReadable) && !element.querySelector(PICTURES);
  return floats(element) && !isPicture(element) && !isOpaque(element) && isEmpty();
}

function contentAt(layers, x, y) {
  for (const layer of layers) {
    if (showsAt(layer, x, y) && (layer === layers[0] || !layer.contains(layers[0]))) return layer;
    if (isOpaque(layer)) break;
  }
  return null;
}

/**
 * Returns what is at a point: the `content` that is seen there, if there is a text or a picture; the element that is
 * `seen`, which is that content or else the box behind the covers; and the `control` that a click would go to.
 * Until the next look, the pointer passes through what lies over the seen element, so that its text can be selected.
 */
export function lookAt(page, x, y) {
  for (const element of passed) element.removeAttribute(PASSED);
  const stack = page.elementsFromPoint(x, y);
  const layers = stack.filter((element) => isVisible(element) && !isCover(element, x, y));
  const content = stack[0]?.matches("area") ? stack[0] : contentAt(layers, x, y);
  const seen = content ?? layers[0] ?? null;
  passed = stack.slice(0, stack.indexOf(seen) + 1);
  const controls = passed.map((element) => element.closest(CONTROLS));
  // A stretched link may be transparent, but so is a closed menu.
  const control = controls.find((each) => each && (each === content || isVisible(each.parentElement))) ?? null;
  for (const element of passed) element.setAttribute(PASSED, element === seen ? "edges" : "whole");
  return { content, seen, control };
}
