// The selected node's properties. Controls are updated in place, so that typing survives a redraw.

import { $, fill, h, note } from "./dom.js";
import { icon } from "./icons.js";
import { showError } from "./notices.js";
import { act, change, onState, selectedNode, state } from "./store.js";

const folded = new Set();
let layout = null;
let updates = new Map();

function controlFor({ type, choices = [] }) {
  if (type === "bool") return h("input", { type: "checkbox" });
  if (type === "xml") return h("textarea", { rows: 7, spellcheck: "false" });
  if (type === "text") return h("input", { type: "text", spellcheck: "false", autocomplete: "off" });
  return h(
    "select",
    {},
    choices.map((value) => h("option", { value }, value)),
  );
}

function editor(node, property) {
  const id = `property-${property.name}`;
  const control = Object.assign(controlFor(property), { id });
  const error = h("p", { id: `${id}-error`, class: "field-error", role: "alert", hidden: true });
  const key = property.type === "bool" ? "checked" : "value";
  let latest = property;
  let edited = false; // The control holds text that the rule hasn't taken.

  function setError(text) {
    error.hidden = !text;
    if (error.textContent !== (text ?? "")) error.textContent = text;
    control.setAttribute("aria-invalid", Boolean(text));
  }

  function update(fresh) {
    latest = fresh;
    if (edited) return;
    const value = fresh.value ?? "";
    if (control.options && ![...control.options].some((option) => option.value === value))
      control.add(new Option(value));
    if (control[key] !== value) control[key] = value;
    setError(fresh.error);
  }

  async function commit() {
    const value = control[key];
    edited = true;
    try {
      await change("node/set", { node, property: property.name, value });
      edited = control[key] !== value;
      update(latest);
    } catch (failure) {
      setError(failure.message);
      // The click that ended the edit may be about to show another node.
      if (document.activeElement !== control) showError(failure);
    }
  }

  control.setAttribute("aria-describedby", `${id}-error ${id}-help`);
  control.addEventListener("input", () => (edited = true));
  control.addEventListener("change", commit);
  control.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    edited = false;
    if ("in_rule" in latest) act("node/set", { node, property: property.name, value: latest.in_rule });
    else update(latest);
  });
  updates.set(property.name, update);
  return h(
    "div",
    { class: `property ${property.type}` },
    h("label", { for: id, title: property.help }, property.name),
    control,
    error,
    h("p", { id: `${id}-help`, class: "help", hidden: true }, property.help),
  );
}

function build() {
  const focused = $("properties").contains(document.activeElement) && document.activeElement.id;
  updates = new Map();
  const groups = [...Map.groupBy(state.properties, (property) => property.group)];
  const group = ([title, properties]) =>
    h(
      "details",
      {
        open: !folded.has(title) || properties.some((each) => each.error),
        ontoggle: ({ target }) => (target.open ? folded.delete(title) : folded.add(title)),
      },
      h("summary", {}, title),
      properties.map((each) => editor(state.selected, each)),
    );
  fill($("properties"), groups.map(group));
  if (focused) $(focused)?.focus();
}

function flag({ id, note: text }) {
  const dismiss = h("button", { class: "framed", onclick: () => act("node/dismiss", { node: id }) }, "Remove flag");
  return [note("warning", text), dismiss];
}

$("properties").addEventListener("focusin", ({ target }) => {
  $("property-help").textContent = $(`${target.id}-help`)?.textContent ?? "";
});

onState((_, __, route) => {
  const node = selectedNode();
  const controls = state.properties.map(({ name, type }) => [name, type]);
  const wanted = JSON.stringify([state.text.document, node.id, node.kind, controls]);
  const replaced = ["undo", "redo", "skeleton", "xml/type", "node/delete", "node/move"].includes(route);
  if (wanted !== layout || replaced) build();
  layout = wanted;
  for (const property of state.properties) updates.get(property.name)(property);
  fill($("properties-of"), icon(node.kind), node.kind);
  const inPlace = state.properties.map((property) => property.error ?? "").join("\n");
  const problems = state.problems.filter((each) => each.node === node.id && !inPlace.includes(each.message));
  fill(
    $("node-notes"),
    node.note && flag(node),
    problems.map((each) => note(each.warning ? "warning" : "error", each.message)),
  );
});
