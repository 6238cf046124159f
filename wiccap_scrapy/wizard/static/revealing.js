// Shows the content that a page hides until its scripts have run, and lets a locked page scroll.

import { floats, isVisible, overlap, styleOf, textsIn } from "./seeing.js";

const CLOAK = /(^|[-:_])cloak$/;
const STREAMED = "[hidden][id^='S:']"; // React sends a late part of the page like this, and a script moves it in.
const MOST = 0.6; // An element with this share of the page's text is the page.
const AT_REST = { transform: "none", translate: "none", scale: "none", "clip-path": "none" };

/** With no time to run in, an entrance animation stands at its end. */
export const STILL_CSS = `*, ::before, ::after {
  transition: none !important; animation-duration: 0s !important; animation-delay: 0s !important; }`;

export function force(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value, "important");
}

/** Returns the elements that hold most of the page's text, from the root down. */
function trunkOf(page) {
  const lengths = new Map();
  for (const text of textsIn(page.body)) {
    if (text.parentElement.closest("dialog, [role$=dialog]")) continue;
    for (let holder = text.parentElement; holder; holder = holder.parentElement)
      lengths.set(holder, (lengths.get(holder) ?? 0) + text.data.trim().length);
  }
  const held = [...lengths.keys()].filter((element) => lengths.get(element) > MOST * lengths.get(page.body));
  return new Set([page.documentElement, page.body, ...held]);
}

/** Takes off the attributes and classes by which a framework hides an element until it has started. */
function uncloak(element) {
  for (const name of element.getAttributeNames()) if (CLOAK.test(name)) element.removeAttribute(name);
  for (const name of [...element.classList]) if (CLOAK.test(name)) element.classList.remove(name);
  if (element.matches(STREAMED)) element.hidden = false;
}

const isCloaked = (element) =>
  element.matches(STREAMED) || [...element.getAttributeNames(), ...element.classList].some((name) => CLOAK.test(name));

/** Whether it is a picture with no other shown in its place, as there is with one that appears on hover. */
function isOnlyPicture(element) {
  if (element.textContent.trim() || !(element.matches("img") || element.querySelector("img"))) return false;
  const box = element.getBoundingClientRect();
  const near = (element.offsetParent ?? element.parentElement).querySelectorAll("img:not([src^='data:'])");
  return ![...near].some((other) => isVisible(other) && overlap(box, other.getBoundingClientRect()));
}

function revealElement(element, isTrunk) {
  const style = styleOf(element);
  // A menu or a dialog that floats is closed, and not waiting to be revealed.
  const mayShow = () => isTrunk || !floats(element) || isOnlyPicture(element);
  if (style.display === "none" && isCloaked(element) && mayShow()) uncloak(element);
  if (style.display === "none" && element.matches("html, body")) force(element, { display: "block" });
  if (style.display === "none") return false;
  if (Number(style.opacity) < 0.05 || style.visibility === "hidden") {
    if (!mayShow()) return false;
    force(element, { opacity: "1", visibility: "visible", ...(floats(element) ? {} : AT_REST) });
  }
  if (style.filter.includes("blur") && mayShow()) force(element, { filter: "none" });
  return true;
}

function unlock(element) {
  const { overflowY, position } = styleOf(element);
  const isRoot = element.matches("html, body");
  if (isRoot && position === "fixed") force(element, { position: "static" });
  const isCut = () => element.scrollHeight > element.clientHeight + element.ownerDocument.defaultView.innerHeight / 2;
  if (["hidden", "clip"].includes(overflowY) && (isRoot || isCut())) force(element, { "overflow-y": "auto" });
}

/** Whether next to nothing is shown outside of what floats over the page, such as a spinner. */
function isBlank(page, hidden) {
  const shown = textsIn(page.body).filter((text) => isVisible(text.parentElement));
  return shown.reduce((sum, text) => sum + text.data.trim().length, 0) < hidden.textContent.trim().length / 10;
}

export function revealContent(page) {
  const trunk = trunkOf(page);
  const isPage = (element) => trunk.has(element) && (element.matches("html, body") || isBlank(page, element));
  const waiting = [page.documentElement];
  while (waiting.length) {
    const element = waiting.pop();
    if (element.matches("head, style, svg, dialog:not([open])")) continue;
    const isTrunk = trunk.has(element) && !isVisible(element) && isPage(element);
    if (isTrunk && styleOf(element).display === "none") force(element, { display: "block" });
    if (revealElement(element, isTrunk)) for (const child of [...element.children].reverse()) waiting.push(child);
  }
  for (const element of trunk) unlock(element);
}
