// The rule as text. Text that hasn't been applied is kept across a reload.

import { enqueue, request } from "./api.js";
import { $ } from "./dom.js";
import { change, onState, reported } from "./store.js";
import { currentTab, onTab, showTab } from "./tabs.js";

const DRAFT = `xml-draft${location.search}`;
const editor = $("xml-text");

export const hasDraft = () => sessionStorage.getItem(DRAFT) !== null;

function draw(error = "") {
  $("xml-apply").disabled = $("xml-discard").disabled = !hasDraft();
  $("xml-status").textContent = hasDraft()
    ? "Edited. Apply replaces the rule with this text."
    : "This is what Save writes. You can edit it.";
  $("xml-error").hidden = !error;
  $("xml-error").textContent = error;
}

async function load() {
  const { xml } = await request("xml");
  if (!hasDraft() && editor.value !== xml) editor.value = xml;
}

const sync = () => currentTab === "xml" && reported(enqueue(load));

export function dropDraft() {
  sessionStorage.removeItem(DRAFT);
  draw();
  sync();
}

/** Resolves to whether the rule now is what the editor shows. */
export async function applyDraft() {
  if (!hasDraft()) return true;
  const xml = editor.value;
  try {
    await change("xml", { xml });
  } catch (error) {
    showTab("xml");
    draw(error.message);
    return false;
  }
  if (editor.value === xml) dropDraft();
  return true;
}

editor.value = sessionStorage.getItem(DRAFT) ?? "";
editor.addEventListener("input", () => {
  sessionStorage.setItem(DRAFT, editor.value);
  draw($("xml-error").textContent);
});
editor.addEventListener(
  "keydown",
  (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && applyDraft(),
);
$("xml-apply").addEventListener("click", applyDraft);
$("xml-discard").addEventListener("click", dropDraft);
draw();
onTab(sync);
onState(sync);
