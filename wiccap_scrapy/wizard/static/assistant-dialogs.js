// The assistants that ask something first.

import { ask } from "./api.js";
import { choice, field, openDialog, ticked } from "./dialog.js";
import { fill, h } from "./dom.js";
import { showError, withProgress } from "./notices.js";
import { act, change, nodes, parentId } from "./store.js";

const trail = (id) => (id === "" ? [] : [...trail(parentId(id)), nodes.get(id).name]);

export async function copyStructure() {
  const { sources } = (await ask("copy-structure/choices", {}).catch(showError)) ?? {};
  if (!sources) return;
  if (!sources.length) return showError(new Error("No Section has a structure to copy yet. Build one first."));
  if (!sources.some(({ targets }) => targets.length)) {
    return showError(new Error("There is no other empty Section to copy to. Make some with Extract Sections."));
  }
  const list = h("div", { class: "choices" });
  const target = (id) => choice({ type: "checkbox", value: id, checked: true }, trail(id).join(" › "));
  const offerTargets = () => fill(list, sources[source.selectedIndex].targets.map(target));
  const options = sources.map(({ id }) => new Option(trail(id).join(" › "), id));
  const source = h("select", { onchange: offerTargets }, options);
  offerTargets();
  const tickAll = (on) => () => list.querySelectorAll("input").forEach((input) => (input.checked = on));
  const shortcuts = h(
    "div",
    {},
    h("button", { type: "button", onclick: tickAll(true) }, "Tick all"),
    h("button", { type: "button", onclick: tickAll(false) }, "Tick none"),
  );
  const run = () => {
    if (!ticked(list).length) throw new Error("Tick at least one Section.");
    return withProgress("Copying…", () => change("copy-structure", { source: source.value, targets: ticked(list) }));
  };
  const text = "Each ticked Section gets the nodes of the one that you built, and is checked against its own page.";
  const body = [field("Copy from", source), list, shortcuts];
  await openDialog({ title: "Copy Structure", text, body, actions: [{ label: "Copy", run }] });
}

export async function suggest() {
  const body = h(
    "div",
    { role: "radiogroup", "aria-label": "Scope" },
    choice({ type: "radio", name: "scope", value: "page", checked: true }, "This page", "Its lists and their fields"),
    choice({ type: "radio", name: "scope", value: "site" }, "The whole site", "Samples pages, so it takes longer"),
  );
  const text = "RoadRunner infers the nodes. Delete those that you don't need, or undo.";
  if (!(await openDialog({ title: "Suggest a rule", text, body, actions: [{ label: "Infer" }] }))) return;
  await withProgress("Inferring…", () => act("suggest", { scope: ticked(body)[0] }));
}
