// The source viewer: its search, its tools, and keeping it in step with the page.

import { enqueue, request } from "./api.js";
import { elementAt, numberOf } from "./browser.js";
import { $ } from "./dom.js";
import { onPin, reveal } from "./picking.js";
import { SourceView } from "./source-view.js";
import { act, onState, reported, state } from "./store.js";
import { currentTab, onTab } from "./tabs.js";
import { applyTool, arm, armed, onToolChange } from "./tools.js";

const view = new SourceView($("source-view"), $("source-rows"));
let loaded; // The id of the page whose source is shown.
let wanted = null; // The {element, text} of the page to mark, once the source is in view.
let marked = null;

const queued = (work) => reported(enqueue(work));

function drawButtons() {
  $("source-use").disabled = !(armed && marked) || armed === "hide";
  $("source-patterns").disabled = !marked;
}

function mark(span, scroll) {
  marked = span;
  view.mark(span, scroll);
  drawButtons();
}

function clearSearch() {
  view.setFound([]);
  $("search-count").textContent = "";
}

async function catchUp() {
  const page = state.page?.view ? state.page.id : null;
  if (page !== loaded) {
    view.setText(page === null ? "" : (await request("source")).source);
    loaded = page;
    mark(null);
    clearSearch();
    if (page === null) $("search-count").textContent = "No page is open.";
  }
  if (wanted === null) return;
  const pick = wanted;
  wanted = null;
  const { start, end } = await request("source/span", pick);
  mark([start, end], true);
}

const sync = () => currentTab === "source" && queued(catchUp);

async function showInPage([start, end]) {
  const { element } = await request("source/element", { start, end });
  reveal(elementAt(element) ?? null);
  return element;
}

function useMarked() {
  return queued(async () => {
    const span = marked;
    const pick = armed === "form" ? { element: await showInPage(span) } : { span };
    if (armed) applyTool(pick);
  });
}

async function inducePatterns() {
  const sections = armed === "sections";
  const worked = await act("source/patterns", () => marked && { start: marked[0], end: marked[1], sections });
  if (worked && sections) arm(null);
}

function find(forward) {
  const pattern = $("search").value;
  if (!pattern) return clearSearch();
  queued(async () => {
    const { spans, count, found, number } = await request("source/search", { pattern, marked, forward });
    view.setFound(spans);
    $("search-count").textContent = found ? `${number} of ${count}` : "No matches";
    if (!found) return;
    mark(found, true);
    await showInPage(marked);
  });
}

$("source-rows").addEventListener("mousedown", () => addEventListener("mouseup", onSelect, { once: true }));

function onSelect() {
  const span = view.selection();
  if (!span) return;
  queued(async () => {
    const element = await showInPage(span);
    if (span[0] === span[1]) {
      const { start, end } = await request("source/span", { element });
      mark([start, end], false);
    } else {
      marked = span; // Redrawing would drop the browser's own selection, which the user may want to copy.
      drawButtons();
    }
  });
}

$("search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  find(true);
});
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.shiftKey) return;
  event.preventDefault();
  find(false);
});
$("search").addEventListener("input", () => $("search").value || clearSearch());
$("search-back").addEventListener("click", () => find(false));
$("source-use").addEventListener("click", useMarked);
$("source-patterns").addEventListener("click", inducePatterns);

onToolChange(drawButtons);
onTab(sync);
onPin((element, text) => {
  wanted = { element: numberOf(element), text };
  sync();
});
onState(({ page, matches }, previous, route) => {
  if (page?.id !== previous?.page?.id) wanted = null;
  if (route === "select") wanted = matches.length ? { element: matches[0][0] } : null;
  sync();
});
