// What the pointer and the keys do in the page. None of the page's own behaviour is let through.

import { numberOf, onPageLoad } from "./browser.js";
import { $, fill, h } from "./dom.js";
import { hideByHand } from "./hiding.js";
import { describe, outline, scrollTo } from "./overlay.js";
import { lookAt } from "./seeing.js";
import { act, onState } from "./store.js";
import { applyTool, armed, isPicking, onToolChange, wantsControl } from "./tools.js";
import { finishRename } from "./tree-rename.js";

const listeners = [];
let hovered = null; // Under the pointer.
let current = null; // What a click or Enter picks: the hovered element, or where the keys have moved from it.
let pinned = null; // Shown again when the pointer leaves the page, so that its path can be reached.

export const onPin = (listener) => listeners.push(listener);

const stamped = (node) => (node?.closest ? node : node?.parentElement)?.closest("[data-wdm]") ?? null;
const parentOf = (element) => (element.localName === "body" ? null : stamped(element.parentElement));
const lineage = (element) => (element ? [...lineage(parentOf(element)), element] : []);
const isShown = (element) => element.matches("[data-wdm]") && element.getClientRects().length > 0;

function crumb(element) {
  return h(
    "button",
    {
      "aria-current": element === current && "true",
      onmouseenter: () => outline(element),
      onmouseleave: () => outline(current),
      onclick: () => choose(element),
    },
    describe(element),
  );
}

function point(element) {
  current = element;
  outline(element);
  const hadFocus = $("path").contains(document.activeElement);
  const deepest = pinned && element?.contains(pinned) && !hovered ? pinned : element;
  fill($("path"), lineage(deepest).map(crumb));
  $("path").scrollLeft = $("path").scrollWidth;
  if (hadFocus) $("path").querySelector("[aria-current]")?.focus();
}

/** Marks an element that was chosen elsewhere. */
export function reveal(element) {
  pinned = element;
  point(element);
  if (element) scrollTo(element);
}

function pin(element, text) {
  if (!element.contains(pinned)) pinned = element;
  point(element);
  for (const listener of listeners) listener(element, text);
}

/** How often the selected text stands in the element before the selection. */
function countEarlier(element, selection, text) {
  const { startContainer, startOffset } = selection.getRangeAt(0);
  const before = element.ownerDocument.createRange();
  before.setStart(element, 0);
  before.setEnd(startContainer, startOffset);
  const compact = (words) => words.replace(/\s/g, "").toLowerCase();
  return compact(before.toString()).split(compact(text)).length - 1;
}

function choose(element, text, earlier) {
  finishRename(true);
  pin(element, text);
  if (armed === "hide") hideByHand(element);
  else if (armed) applyTool({ element: numberOf(element), text, earlier });
}

/** Returns the element that a mouse event means for the armed tool, and the link or button at that place. */
function aimOf({ type, detail, target, currentTarget, clientX, clientY }) {
  if (type === "click" && !detail) return { target: stamped(target), control: target.closest("a, area") }; // By a key.
  const { content, seen, control } = lookAt(currentTarget, clientX, clientY);
  // A card's stretched link may have no text to click, so the card's blank parts stand for it.
  const isBlankLink = armed === "item" && !content && !control?.contains(seen);
  return { target: stamped((wantsControl() || isBlankLink ? control : null) ?? seen ?? target), control };
}

function onClick(event) {
  event.preventDefault();
  const { target, control } = aimOf(event);
  if (!target || event.detail > 1) return;
  const selection = target.ownerDocument.getSelection();
  const text = selection.toString().trim();
  const holder = () => stamped(selection.getRangeAt(0).commonAncestorContainer) ?? target;
  if (!isPicking()) {
    const link = control?.closest("a, area");
    if (link && !text) act("click", { element: numberOf(link) });
    else pin(text ? holder() : target, text);
  } else if (event.shiftKey) {
    pinned = null;
    pin(target);
  } else if (text && armed) {
    choose(holder(), text, countEarlier(holder(), selection, text));
    selection.removeAllRanges();
  } else {
    pinned = null;
    choose(target === hovered && current?.contains(target) ? current : target);
  }
}

function neighbour(element, direction) {
  for (let from = element; from; from = parentOf(from)) {
    for (let next = from[direction]; next; next = next[direction]) if (isShown(next)) return next;
  }
  return null;
}

const STEPS = {
  ArrowUp: parentOf,
  ArrowDown(element) {
    const children = [...element.children].filter(isShown);
    return children.find((child) => child.contains(hovered ?? pinned)) ?? children[0];
  },
  ArrowLeft: (element) => neighbour(element, "previousElementSibling"),
  ArrowRight: (element) => neighbour(element, "nextElementSibling"),
};

function onKey(event) {
  if (!isPicking() || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key !== "Enter" && !STEPS[event.key]) return;
  event.preventDefault();
  if (event.key === "Enter") return current && choose(current);
  const next = current ? STEPS[event.key](current) : stamped(event.currentTarget.body);
  if (!next) return;
  pin(next);
  scrollTo(next);
  $("spoken").textContent = `${describe(next)}: ${next.textContent.trim().slice(0, 80)}`;
}

function onHover(event) {
  const { target } = aimOf(event);
  if (!isPicking() || target === hovered) return;
  hovered = target;
  point(target);
}

function onPress(event) {
  // A link would be dragged rather than have its text selected, and a list would drop down.
  event.target.closest("a")?.setAttribute("draggable", "false");
  if (isPicking() && (event.shiftKey || event.target.closest("select"))) event.preventDefault();
  else if (armed) event.currentTarget.getSelection().removeAllRanges();
}

function forget() {
  hovered = pinned = null;
  point(null);
}

onPageLoad((page) => {
  forget();
  const handlers = { click: onClick, keydown: onKey, mousemove: onHover, mousedown: onPress };
  for (const [name, handler] of Object.entries(handlers)) page.addEventListener(name, handler, true);
  for (const name of ["submit", "auxclick", "dragstart"])
    page.addEventListener(name, (event) => event.preventDefault(), true);
  page.addEventListener("focusin", ({ target }) => isPicking() && !hovered && point(stamped(target)));
  page.documentElement.addEventListener("mouseleave", () => {
    hovered = null;
    point(pinned);
  });
});

onToolChange(() => isPicking() || forget());
onState(({ page }, previous) => page?.view !== previous?.page?.view && forget());
