// The tabs of the lower pane.

import { $, roving } from "./dom.js";

const listeners = [];

export let currentTab = "preview";
export const onTab = (listener) => listeners.push(listener);

export function showTab(name) {
  currentTab = name;
  for (const tab of $("tabs").children) {
    const panel = $(tab.getAttribute("aria-controls"));
    panel.hidden = panel.id !== name;
    tab.ariaSelected = !panel.hidden;
    tab.tabIndex = panel.hidden ? -1 : 0;
  }
  for (const listener of listeners) listener(name);
}

const open = (tab) => tab && showTab(tab.getAttribute("aria-controls"));

roving($("tabs"), open);
$("tabs").addEventListener("click", (event) => open(event.target.closest("[role=tab]")));
showTab(currentTab);
