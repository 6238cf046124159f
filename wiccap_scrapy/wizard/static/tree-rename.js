// Names a node in its row.

import { $, h } from "./dom.js";
import { act, nodes, onState, state } from "./store.js";
import { draw, rowOf } from "./tree.js";

let editing = null;

export function startRename(id) {
  finishRename(true);
  const row = rowOf(id);
  if (!row) return;
  const { name } = nodes.get(id);
  const input = h("input", { type: "text", "aria-label": "Name of node", value: name, spellcheck: "false" });
  editing = { id, name, row, input, cameFromPage: document.activeElement === $("frame") };
  input.addEventListener("blur", () => finishRename(true));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    const { cameFromPage } = editing;
    finishRename(event.key === "Enter");
    (cameFromPage ? $("frame") : row).focus();
  });
  row.draggable = false;
  row.querySelector(".name").replaceWith(input);
  input.focus();
  input.select();
}

export function finishRename(keep) {
  if (!editing) return;
  const { id, name, row, input } = editing;
  const typed = input.value.trim();
  editing = null;
  input.remove();
  row.draggable = id !== "";
  row.look = null;
  draw();
  if (keep && typed && typed !== name) act("node/rename", { node: id, name: typed });
}

onState((_, __, route) => {
  if (editing && nodes.get(editing.id)?.name !== editing.name) finishRename(false);
  if (state.rename && route !== "state") startRename(state.selected);
});
