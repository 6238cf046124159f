// The mini browser: its address bar, its history and the frame that shows the page.

import { hold } from "./api.js";
import { $, emptyState, fill, h } from "./dom.js";
import { withProgress } from "./notices.js";
import { act, onState, state } from "./store.js";

const frame = $("frame");
const listeners = [];
let view = null;
let release = null;
let elements = new Map();

/** The id of the page whose elements the frame holds. */
export let shownPage = null;
export const onPageLoad = (listener) => listeners.push(listener);
export const elementAt = (number) => elements.get(number);
export const numberOf = (element) => Number(element.dataset.wdm);

function show(address) {
  if (address === view) return;
  view = address;
  shownPage = null;
  elements = new Map();
  if (!address) return;
  release ??= hold();
  // Setting src would add the page to the history of the real browser.
  frame.contentWindow.location.replace(address);
}

frame.addEventListener("load", () => {
  const page = frame.contentDocument;
  if (page?.URL === "about:blank") return;
  if (page && view) {
    shownPage = state.page.id;
    elements = new Map([...page.querySelectorAll("[data-wdm]")].map((element) => [numberOf(element), element]));
    for (const listener of listeners) listener(page);
  }
  release?.();
  release = null;
});

function notice(page) {
  if (!page) return emptyState("Open the site that you want to map", "Type its address above and press Enter.");
  const retry = h("button", { class: "framed", onclick: reload }, "Try again");
  return h("div", { role: "alert" }, emptyState("This page couldn't be fetched", page.error, retry));
}

async function load(route, body) {
  fill($("page-notice"), emptyState("Fetching…"));
  const worked = await withProgress("Fetching…", () => act(route, body));
  if (!worked && state) fill($("page-notice"), notice(state.page));
}

const reload = () => load("reload");

onState(({ page }, previous, route) => {
  show(page?.view ?? null);
  frame.hidden = !page?.view;
  $("page-notice").hidden = !frame.hidden;
  if (frame.hidden) fill($("page-notice"), notice(page));
  if (route === "go" || page?.url !== previous?.page?.url) $("address").value = page?.url ?? "";
  $("back").disabled = !page?.can_back;
  $("forward").disabled = !page?.can_forward;
  $("reload").disabled = !page;
  if (!page && !previous) $("address").focus();
});

$("address-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const address = $("address").value.trim();
  if (address) load("go", { address });
});
$("back").addEventListener("click", () => load("history", { step: -1 }));
$("forward").addEventListener("click", () => load("history", { step: 1 }));
$("reload").addEventListener("click", reload);
