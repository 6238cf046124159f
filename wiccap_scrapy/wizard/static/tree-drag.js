// Moves a node by dragging its row before, into or after another.

import { $ } from "./dom.js";
import { act, isWithin, nodes, parentId, positionOf } from "./store.js";

let dragged = null;

function dropFor(event) {
  const row = event.target.closest("[role=treeitem]");
  if (dragged === null || !row || isWithin(row.dataset.node, dragged)) return null;
  const { id, kind, children } = nodes.get(row.dataset.node);
  const { top, height } = row.getBoundingClientRect();
  const share = (event.clientY - top) / height;
  if (id === "" || (kind !== "Item" && share > 0.25 && share < 0.75)) {
    return { row, where: "into", parent: id, gap: children.length };
  }
  const after = share >= 0.5;
  return { row, where: after ? "after" : "before", parent: parentId(id), gap: positionOf(id) + Number(after) };
}

const unmark = () => $("tree").querySelector("[data-drop]")?.removeAttribute("data-drop");

$("tree").addEventListener("dragstart", (event) => {
  dragged = event.target.dataset?.node ?? null;
  event.dataTransfer.effectAllowed = "move";
});

$("tree").addEventListener("dragover", (event) => {
  const drop = dropFor(event);
  unmark();
  if (!drop) return;
  event.preventDefault();
  drop.row.dataset.drop = drop.where;
});

$("tree").addEventListener("drop", (event) => {
  const drop = dropFor(event);
  if (!drop) return;
  event.preventDefault();
  // A position counts the siblings as they are once the node has left them.
  const leavesGap = parentId(dragged) === drop.parent && positionOf(dragged) < drop.gap;
  act("node/move", { node: dragged, parent: drop.parent, position: drop.gap - Number(leavesGap) });
});

$("tree").addEventListener("dragleave", unmark);
$("tree").addEventListener("dragend", () => {
  dragged = null;
  unmark();
});
