// Finds what lies over a page's content, by where it is drawn: dialogs, backdrops, bars and preloaders.

import { force } from "./revealing.js";
import { isReadable, isVisible, overlap, rangeOf, styleOf, textsIn } from "./seeing.js";

const DIALOG = "dialog, [role$=dialog], [aria-modal=true]";
const SAMPLES = 12;
// Shares of the window.
const [WHOLE, LARGE, HEAD] = [0.9, 0.6, 0.45];

const lengthOf = (texts) => texts.reduce((sum, text) => sum + text.data.trim().length, 0);

/** The part of the window that an element takes, with the children that stick out of it. */
function areaOf(element, { innerWidth, innerHeight }) {
  const view = new DOMRect(0, 0, innerWidth, innerHeight);
  const rects = [element, ...element.children].filter(isVisible).map((each) => each.getBoundingClientRect());
  const shown = rects.filter((rect) => rect.width > 1 && rect.height > 1 && overlap(rect, view));
  return shown.sort((a, b) => b.width * b.height - a.width * a.height)[0];
}

function isPinned(element, view) {
  const { position } = styleOf(element);
  if (position !== "absolute") return position === "fixed";
  const { width, height, top } = element.getBoundingClientRect();
  const fillsWindow = top <= 0 && width > WHOLE * view.innerWidth && height > WHOLE * view.innerHeight;
  return element.matches(DIALOG) || (fillsWindow && element.offsetParent === view.document.body);
}

function liesOver(element, { holder, rect }, area) {
  const middle = (from, to) => (Math.max(rect[from], area[from]) + Math.min(rect[to], area[to])) / 2;
  const stack = element.ownerDocument.elementsFromPoint(middle("left", "right"), middle("top", "bottom"));
  return element.contains(stack.find((layer) => element.contains(layer) || layer === holder) ?? null);
}

function linesOf(texts, without) {
  const free = texts.filter((text) => !without.some((element) => element.contains(text)));
  return free.map((text) => ({ holder: text.parentElement, rect: rangeOf(text).getBoundingClientRect() }));
}

const linesUnder = (area, lines, view) =>
  lines.filter(({ rect }) => overlap(rect, area) && rect.top < view.innerHeight).slice(0, SAMPLES);

/** Some apps pin their whole layout to the window. Unlike a wordy dialog, it lies over no other text. */
function isLayout(element, texts, lines, view) {
  const area = areaOf(element, view);
  if (!area || element.matches(DIALOG)) return false;
  if (element.matches("main, :has(main)")) return true;
  const isMost = lengthOf(texts.filter((text) => element.contains(text))) > LARGE * lengthOf(texts);
  const covers = () => linesUnder(area, lines, view).some((line) => liesOver(element, line, area));
  return isMost && area.height > LARGE * view.innerHeight && !covers();
}

/** Returns "hide" for what is in the way, "release" for a header, which can scroll off with the page, or null. */
function verdictOn(element, lines, view) {
  const area = areaOf(element, view);
  if (!area) return null;
  const met = linesUnder(area, lines, view);
  const covers = met.some((line) => liesOver(element, line, area));
  if (element.matches(DIALOG)) return "hide";
  if (!covers && (met.length || styleOf(element).position === "absolute")) return null; // A background.
  const isWide = area.width > LARGE * view.innerWidth;
  const isMenu = element.matches("header, nav, :has(nav)") || element.querySelectorAll("a").length > 3;
  if (isWide && area.bottom < HEAD * view.innerHeight) return covers && !isMenu ? "hide" : "release";
  if (covers || isWide) return "hide";
  // A side menu has a column to itself. Anything else covers some text once the page is scrolled.
  const isInColumn = ({ rect }) => rect.left < area.right && area.left < rect.right;
  return !isMenu && lines.some(isInColumn) ? "hide" : null;
}

/** Lets headers and sticky bars scroll with the page, and returns the elements that must be hidden. */
export function findObstacles(page) {
  const view = page.defaultView;
  const elements = [...page.body.querySelectorAll(":not(svg *)")].filter(isVisible);
  for (const sticky of elements.filter((element) => styleOf(element).position === "sticky"))
    force(sticky, { position: "relative", inset: "auto" });
  const texts = [...textsIn(page.body).filter(isReadable)];
  const floating = elements.filter((element) => isPinned(element, view));
  const inFlow = linesOf(texts, floating);
  const pinned = floating.filter((element) => !isLayout(element, texts, inFlow, view));
  const lines = pinned.length < floating.length ? linesOf(texts, pinned) : inFlow;
  const verdicts = pinned.map((element) => [element, verdictOn(element, lines, view)]);
  const hidden = [];
  for (const [element, verdict] of verdicts) {
    if (verdict === "release") force(element, { position: "absolute" });
    else if (verdict && !hidden.some((outer) => outer.contains(element))) hidden.push(element);
  }
  return hidden;
}

/** Returns the outer elements whose ::before or ::after is a backdrop. */
export function findVeiled(page) {
  const isVeil = ({ position, content, zIndex }) => position === "fixed" && content !== "none" && !(zIndex < 0);
  return [...page.querySelectorAll("html, body, body > *")].filter((element) =>
    ["::before", "::after"].some((pseudo) => isVeil(styleOf(element, pseudo))),
  );
}
