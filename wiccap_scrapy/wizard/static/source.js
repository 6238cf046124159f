// The source viewer: its search, and keeping it in step with the page.

import { enqueue, request } from "./api.js";
import { elementAt, numberOf } from "./browser.js";
import { $ } from "./dom.js";
import { onPin, reveal } from "./picking.js";
import { SourceView } from "./source-view.js";
import { onState, reported, state } from "./store.js";
import { currentTab, onTab } from "./tabs.js";
import { applyTool, armed, onToolChange } from "./tools.js";

const view = new SourceView($("source-view"), $("source-rows"));
let loaded; // The id of the page whose source is shown.
let wanted = null; // An element of the page to mark, once the source is in view.
let marked = null;
let search = null;

const queued = (work) => reported(enqueue(work));
const drawButton = () => ($("source-use").disabled = !(armed && marked));

function mark(span, scroll) {
  marked = span;
  view.mark(span, scroll);
  drawButton();
}

function clearSearch() {
  search = null;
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
  const element = wanted;
  wanted = null;
  const { start, end } = await request("source/span", { element });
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

function find(step) {
  const pattern = $("search").value;
  if (!pattern) return clearSearch();
  queued(async () => {
    if (search?.pattern !== pattern) {
      search = { pattern, at: step > 0 ? -1 : 0, ...(await request("source/search", { pattern })) };
      view.setFound(search.spans);
    }
    const { spans, count } = search;
    if (!spans.length) return ($("search-count").textContent = "No matches");
    search.at = (search.at + step + spans.length) % spans.length;
    $("search-count").textContent = `${search.at + 1} of ${count}`;
    mark(spans[search.at], true);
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
      drawButton();
    }
  });
}

$("search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  find(1);
});
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.shiftKey) return;
  event.preventDefault();
  find(-1);
});
$("search").addEventListener("input", () => $("search").value || clearSearch());
$("search-back").addEventListener("click", () => find(-1));
$("source-use").addEventListener("click", useMarked);

onToolChange(drawButton);
onTab(sync);
onPin((element) => {
  wanted = numberOf(element);
  sync();
});
onState(({ page, matches }, previous, route) => {
  if (page?.id !== previous?.page?.id) wanted = null;
  if (route === "select") wanted = matches[0]?.[0] ?? null;
  sync();
});
