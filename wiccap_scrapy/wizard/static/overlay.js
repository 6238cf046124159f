// Outlines matches and the element under the pointer. It lies over the frame, so the page's layout is untouched.

import { elementAt, onPageLoad } from "./browser.js";
import { $, fill, h, plural } from "./dom.js";
import { onHiding } from "./hiding.js";
import { nodes, onState, selectedNode, state } from "./store.js";

const COLOURS = 6;
let pointed = null;
let scheduled = false;

export const colourOf = (id) => `colour-${Number(id.split(".").at(-1)) % COLOURS}`;
export const describe = (element) =>
  element.localName +
  (element.id
    ? `#${element.getAttribute("id")}`
    : [...element.classList]
        .slice(0, 2)
        .map((name) => `.${name}`)
        .join(""));

export function outline(element) {
  pointed = element;
  schedule();
}

function bounds(elements) {
  const rects = elements
    .map((element) => element?.getBoundingClientRect())
    .filter((rect) => rect?.width || rect?.height);
  if (!rects.length) return null;
  const edge = (side, pick) => rects.reduce((most, rect) => pick(most, rect[side]), rects[0][side]);
  return {
    left: edge("left", Math.min),
    top: edge("top", Math.min),
    right: edge("right", Math.max),
    bottom: edge("bottom", Math.max),
  };
}

const inView = (rect) => rect && rect.bottom > 0 && rect.top < $("frame").clientHeight;

function box(elements, kind, label) {
  const rect = bounds(elements);
  if (!inView(rect)) return null;
  const drawn = h("div", { class: `box ${kind} ${rect.top < 18 ? "at-top" : ""}` }, label && h("span", {}, label));
  const { left, top, right, bottom } = rect;
  Object.assign(drawn.style, {
    left: `${left}px`,
    top: `${top}px`,
    width: `${right - left}px`,
    height: `${bottom - top}px`,
  });
  return drawn;
}

function draw() {
  scheduled = false;
  if (!state) return;
  const items = Object.entries(state.child_matches).filter(([id]) => nodes.has(id));
  fill(
    $("overlay"),
    state.matches.map((match) => box(match.map(elementAt), "match")),
    items.map(([id, matches]) => matches.map((match) => box(match.map(elementAt), `item ${colourOf(id)}`))),
    pointed && box([pointed], "pointed", describe(pointed)),
  );
}

function schedule() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

export function scrollTo(element) {
  const rect = bounds([element]);
  if (rect && !inView(rect)) element.scrollIntoView({ block: "center", behavior: "instant" });
}

function revealMatches() {
  const matches = state.matches.map((match) => match.map(elementAt));
  if (matches.length && !matches.some((match) => inView(bounds(match)))) scrollTo(matches[0][0]);
}

onPageLoad((page) => {
  pointed = null;
  page.addEventListener("scroll", schedule, { capture: true, passive: true });
  page.fonts.ready.then(schedule);
  revealMatches();
  draw();
});

onState((_, previous, route) => {
  if (state.page?.view !== previous?.page?.view) pointed = null;
  if (route === "select") revealMatches();
  // A link's match is on the page before.
  const { mapped, link } = selectedNode();
  const counted = state.page?.view && (state.matches.length > 0 || (mapped && !link));
  $("match-count").textContent = counted ? `${plural(state.matches.length, "match", "matches")} on this page` : "";
  draw();
});

onHiding(schedule);
new ResizeObserver(schedule).observe($("frame"));
