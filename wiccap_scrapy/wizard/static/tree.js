// Draws the logical tree. Rows are flat and kept between States, so that a redraw never swallows a click.

import { $, fill, h, setAttribute } from "./dom.js";
import { icon } from "./icons.js";
import { act, isWithin, nodes, onState, parentId, positionOf, state } from "./store.js";

const rows = new Map();
const collapsed = new Set();
let selecting = null; // Shown as selected while its request waits.

export const rowOf = (id) => rows.get(id);
export const visibleIds = () => [...$("tree").children].map((row) => row.dataset.node);
export const isOpen = (id) => nodes.get(id).children.length > 0 && !collapsed.has(id);

export function setOpen(id, open) {
  if (open) collapsed.delete(id);
  else collapsed.add(id);
  if (!open && state.selected !== id && isWithin(state.selected, id)) select(id, false);
  else draw();
}

export async function select(id, show) {
  const mine = (selecting = { id });
  draw();
  await act("select", { node: id, show });
  if (selecting === mine) selecting = null;
  draw();
}

function count({ found, tried, kind, repeats }) {
  if (found === null || !tried) return null;
  const partial = kind === "Item" && !repeats && found < tried;
  const level = found === 0 ? "error" : partial ? "warning" : "";
  return h("span", { class: `badge ${level}` }, partial ? `${found}/${tried}` : found);
}

function drawRow(node, current) {
  const row =
    rows.get(node.id) ?? h("div", { role: "treeitem", "data-node": node.id, draggable: String(node.id !== "") });
  rows.set(node.id, row);
  const level = node.id ? node.id.split(".").length : 0;
  const unmapped = !node.mapped && node.id !== "" && (node.kind === "Item" || node.kind === "Record");
  const counted = node.tried ? `found ${node.found} in ${node.tried}` : "";
  const description = [node.kind, node.summary, counted, node.problem, node.note].filter(Boolean).join(", ");
  const attributes = {
    "aria-label": node.name,
    "aria-level": level + 1,
    "aria-posinset": positionOf(node.id) + 1,
    "aria-setsize": node.id ? nodes.get(parentId(node.id)).children.length : 1,
    "aria-selected": node.id === current,
    "aria-expanded": node.children.length ? isOpen(node.id) : null,
    tabindex: node.id === current ? 0 : -1,
    title: description,
  };
  for (const [name, value] of Object.entries(attributes)) setAttribute(row, name, value);
  const look = `${node.name}\n${description}\n${node.link}`;
  if (row.look === look || row.querySelector("input")) return row;
  row.look = look;
  row.style.setProperty("--level", level);
  return fill(
    row,
    h("span", { class: "twisty" }, icon("down")),
    icon(node.kind),
    h("span", { class: "name" }, node.name),
    node.link && node.id !== "" && icon("link"),
    h("span", { class: "summary" }, unmapped ? "not mapped" : node.summary),
    (node.problem || node.note) && h("span", { class: `flag ${node.problem ?? "warning"}` }, icon("warning")),
    node.id !== "" && count(node),
  );
}

export function draw() {
  const current = selecting && nodes.has(selecting.id) ? selecting.id : state.selected;
  const hadFocus = document.activeElement.matches("[role=treeitem]");
  for (const id of collapsed) if (id !== current && isWithin(current, id)) collapsed.delete(id);
  const shown = (node) => [drawRow(node, current), ...(isOpen(node.id) ? node.children.flatMap(shown) : [])];
  const wanted = new Set(shown(state.tree));
  for (const [id, row] of rows) {
    if (wanted.has(row)) continue;
    rows.delete(id);
    row.remove();
  }
  let next = $("tree").firstChild;
  for (const row of wanted) {
    if (row === next) next = row.nextSibling;
    else $("tree").insertBefore(row, next);
  }
  if (hadFocus) rows.get(current).focus();
}

function drawProblems() {
  const entry = ({ node, message, warning }) =>
    h(
      "li",
      { class: warning ? "warning" : "error" },
      h(
        "button",
        { title: message, onclick: () => select(node ?? "", false) },
        icon("warning"),
        h("span", {}, message),
      ),
    );
  fill($("problems"), state.problems.slice(0, 100).map(entry)).hidden = !state.problems.length;
}

onState((_, previous, route) => {
  // Folding is remembered by id, and these actions give the ids to other nodes.
  if (["new", "open", "draft/open", "skeleton", "xml/type", "node/move", "node/delete"].includes(route)) collapsed.clear();
  draw();
  drawProblems();
  if (state.selected !== previous?.selected) rows.get(state.selected)?.scrollIntoView({ block: "nearest" });
});
