// The tree's commands, by button and by key.

import { enqueue } from "./api.js";
import { choice, openDialog, ticked } from "./dialog.js";
import { $, h } from "./dom.js";
import { act, nodes, onState, parentId, positionOf, selectedNode, state } from "./store.js";
import { startRename } from "./tree-rename.js";
import { isOpen, select, setOpen, visibleIds } from "./tree.js";

const KINDS = {
  Section: "A part of the site",
  Region: "The area of a list",
  Record: "A group of Items, repeated in a Region",
  Item: "A value",
};
const USUAL_CHILD = { Wiccap: "Section", Section: "Region", Region: "Record", Record: "Item", Item: "Item" };

const container = () => (selectedNode().kind === "Item" ? parentId(state.selected) : state.selected);
const rename = () => enqueue(() => startRename(state.selected));
const remove = () => act("node/delete", () => ({ node: state.selected }));
const copy = () => act("node/copy", () => ({ node: state.selected }));
const paste = () => act("node/paste", () => ({ parent: state.selected }));

async function add() {
  const [parent, usual] = await enqueue(() => [nodes.get(container()), USUAL_CHILD[selectedNode().kind]]);
  const option = ([kind, detail]) =>
    choice(
      { type: "radio", name: "kind", value: kind, checked: kind === usual, autofocus: kind === usual },
      kind,
      detail,
    );
  const body = h("div", { role: "radiogroup", "aria-label": "Kind" }, Object.entries(KINDS).map(option));
  if (!(await openDialog({ title: `Add a node to ${parent.name}`, body, actions: [{ label: "Add" }] }))) return;
  const [kind] = ticked(body);
  act("node/add", { parent: parent.id, kind, name: "" });
}

/** Up and Down swap with a sibling, Left leaves the parent, and Right enters the sibling before. */
function destination(key, id) {
  if (id === "") return null;
  const parent = parentId(id);
  const at = positionOf(id);
  const siblings = nodes.get(parent).children;
  if (key === "ArrowUp") return at > 0 ? { parent, position: at - 1 } : null;
  if (key === "ArrowDown") return at + 1 < siblings.length ? { parent, position: at + 1 } : null;
  if (key === "ArrowLeft") return parent ? { parent: parentId(parent), position: positionOf(parent) + 1 } : null;
  return at > 0 ? { parent: siblings[at - 1].id, position: siblings[at - 1].children.length } : null;
}

function move(key) {
  act("node/move", () => {
    const to = destination(key, state.selected);
    return to && { node: state.selected, ...to };
  });
}

function commandFor(event, id) {
  if (event.altKey) return event.key.startsWith("Arrow") && (() => move(event.key));
  if (event.ctrlKey || event.metaKey) return { c: copy, v: paste }[event.key.toLowerCase()];
  const ids = visibleIds();
  const at = ids.indexOf(id);
  const go = (to) => to !== undefined && to !== id && select(to, false);
  const startsWithKey = (each) => nodes.get(each).name.toLowerCase().startsWith(event.key.toLowerCase());
  const commands = {
    ArrowDown: () => go(ids[at + 1]),
    ArrowUp: () => go(ids[at - 1]),
    ArrowRight: () => (isOpen(id) ? go(ids[at + 1]) : setOpen(id, true)),
    ArrowLeft: () => (isOpen(id) ? setOpen(id, false) : go(parentId(id))),
    Home: () => go(ids[0]),
    End: () => go(ids.at(-1)),
    Enter: () => select(id, true),
    F2: rename,
    Delete: remove,
    Insert: add,
    "+": add,
  };
  const typeAhead = () => go([...ids.slice(at + 1), ...ids].find(startsWithKey));
  return commands[event.key] ?? (event.key.length === 1 && typeAhead);
}

$("tree").addEventListener("keydown", (event) => {
  const command = event.target.matches("[role=treeitem]") && commandFor(event, event.target.dataset.node);
  if (!command) return;
  event.preventDefault();
  command();
});

$("tree").addEventListener("click", (event) => {
  const id = event.target.closest("[role=treeitem]")?.dataset.node;
  if (id === undefined || event.target.matches("input")) return;
  if (event.target.closest(".twisty")) setOpen(id, !isOpen(id));
  else if (event.detail === 2) rename();
  else select(id, true);
});

for (const [name, command] of Object.entries({ add, rename, copy, paste, delete: remove })) {
  $(`node-${name}`).addEventListener("click", command);
}

onState(() => {
  $("node-delete").disabled = state.selected === "";
  $("node-paste").disabled = !state.can_paste;
});
