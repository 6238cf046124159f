// Clears the view of each page as it loads, and keeps count of what is hidden, by itself or by hand.

import { onPageLoad } from "./browser.js";
import { $, plural } from "./dom.js";
import { findObstacles, findVeiled } from "./obstacles.js";
import { revealContent, STILL_CSS } from "./revealing.js";
import { POINTER_CSS } from "./seeing.js";
import { onState, state } from "./store.js";

const VEILED = "data-wdm-veiled";
const VEIL_CSS = `[${VEILED}]::before, [${VEILED}]::after { display: none !important; }`;
const listeners = [];
const hiddenOnSite = new Map(); // For each site, the selectors of what was hidden by hand.
let obstacles = [];
let hidden = new Map(); // Each element's own style attribute.

export const onHiding = (listener) => listeners.push(listener);

function selectors() {
  const site = URL.parse(state.page.url)?.origin;
  if (!hiddenOnSite.has(site)) hiddenOnSite.set(site, new Set());
  return hiddenOnSite.get(site);
}

function onlyMatch(page, selector) {
  const matches = page.querySelectorAll(selector);
  return matches.length === 1 ? matches[0] : null;
}

function draw() {
  const button = $("show-hidden");
  button.hidden = !hidden.size && !obstacles.length;
  button.textContent = hidden.size ? `Show ${hidden.size} hidden` : `Hide ${plural(obstacles.length, "overlay")}`;
  for (const listener of listeners) listener();
}

function hide(elements) {
  for (const element of elements.filter((each) => each && !hidden.has(each))) {
    hidden.set(element, element.style.cssText);
    element.style.setProperty("display", "none", "important");
  }
  draw();
}

/** Hides an element here and, if an id or classes single it out, on the site's other pages. */
export function hideByHand(element) {
  if (element.matches("html, body")) return;
  const marks = element.matches("[id]:not([id=''])")
    ? `#${CSS.escape(element.getAttribute("id"))}`
    : [...element.classList].map((name) => `.${CSS.escape(name)}`).join("");
  if (marks && onlyMatch(element.ownerDocument, marks)) selectors().add(marks);
  hide([element]);
}

function showAll() {
  for (const [element, style] of hidden) element.style.cssText = style;
  hidden = new Map();
  selectors().clear();
  draw();
}

function forget() {
  [obstacles, hidden] = [[], new Map()];
  draw();
}

onPageLoad((page) => {
  forget();
  const sheet = new page.defaultView.CSSStyleSheet();
  // Of important rules, those in a layer win over the site's, whatever their selectors.
  sheet.replaceSync(`@layer wizard { ${STILL_CSS} ${POINTER_CSS} ${VEIL_CSS} }`);
  page.adoptedStyleSheets = [sheet];
  revealContent(page);
  for (const element of findVeiled(page)) element.setAttribute(VEILED, "");
  obstacles = findObstacles(page);
  hide([...obstacles, ...[...selectors()].map((selector) => onlyMatch(page, selector))]);
});

onState(({ page }, previous) => page?.view !== previous?.page?.view && forget());
$("show-hidden").addEventListener("click", () => (hidden.size ? showAll() : hide(obstacles)));
