// New, open, skeleton and save, and the banner for a file that changed on disk.

import { ask, enqueue, isBusy, request } from "./api.js";
import { choice, confirmed, field, openDialog, ticked } from "./dialog.js";
import { $, fill, h } from "./dom.js";
import { clearError, showError } from "./notices.js";
import { act, change, nodes, onState, reported, state } from "./store.js";
import { applyDraft, dropDraft, hasDraft } from "./xml.js";

async function mayDiscard() {
  const unsaved = await enqueue(() => hasDraft() || (state.file.dirty && nodes.size > 1));
  return !unsaved || confirmed("Discard your changes?", "This rule has changes that aren't saved.", "Discard changes");
}

const replaceRule = (route, body) => change(route, body).then(dropDraft);

/** Resolves to false if the user would rather not overwrite. */
async function write(path) {
  try {
    await change("save", { path });
  } catch (error) {
    if (!error.conflict) throw error;
    if (!(await confirmed("Overwrite the file?", error.message, "Overwrite"))) return false;
    await change("save", { path, overwrite: true });
  }
  return true;
}

export async function save(asNew = false) {
  clearError();
  if (!(await applyDraft())) return;
  const path = await enqueue(() => state.file.path);
  if (path && !asNew) return reported(write());
  const suggested = path ?? `${state.tree.name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.xml`;
  const name = h("input", { type: "text", value: suggested, required: true, autofocus: true, spellcheck: "false" });
  await openDialog({
    title: "Save the rule",
    text: "The path is relative to the folder where you started the wizard.",
    body: field("File name", name),
    actions: [{ label: "Save file", run: () => write(name.value.trim()) }],
  });
}

async function chooseRule({ route, title, text, label, withBundled }) {
  const files = await ask("files").catch(showError);
  if (!files || !(await mayDiscard())) return;
  const paths = [
    ...files.rules.map((path) => [path]),
    ...(withBundled ? files.bundled.map((name) => [name, "Bundled"]) : []),
  ];
  if (!paths.length) return openDialog({ title, text: `There are no rules under ${files.folder}.`, dismiss: "Close" });
  const option = ([path, detail], n) =>
    choice({ type: "radio", name: "rule", value: path, checked: n === 0 }, path, detail);
  const body = h("div", { class: "choices", role: "radiogroup", "aria-label": "Rules" }, paths.map(option));
  await openDialog({
    title,
    text,
    body,
    actions: [{ label, run: () => replaceRule(route, { path: ticked(body)[0] }) }],
  });
}

export const open = () =>
  chooseRule({ route: "open", title: "Open a rule", text: "These are under the working folder.", label: "Open rule" });

$("open").addEventListener("click", open);
$("save").addEventListener("click", () => save());
$("save-as").addEventListener("click", () => save(true));
$("new").addEventListener("click", async () => (await mayDiscard()) && reported(replaceRule("new", {})));
$("skeleton").addEventListener("click", () =>
  chooseRule({
    route: "skeleton",
    title: "Start from a skeleton",
    text: "You get that rule's tree with no mappings. Select each node and point at its content.",
    label: "Use skeleton",
    withBundled: true,
  }),
);
$("keep-mine").addEventListener("click", async () => (await applyDraft()) && act("save", { overwrite: true }));
$("load-disk").addEventListener("click", async () => {
  if (await mayDiscard()) reported(replaceRule("open", { path: state.file.path }));
});

async function checkDisk() {
  if (document.hidden || isBusy() || !$("offline").hidden) return;
  const before = state;
  const status = await request("file-status").catch(() => null);
  if (status && state === before) $("changed").hidden = !status.changed_on_disk;
}

setInterval(checkDisk, 2000);
addEventListener("focus", checkDisk);

onState(({ file }) => {
  const name = file.path ?? "Untitled";
  fill($("file-name"), h("span", { title: name }, name), file.dirty && h("span", { class: "badge" }, "Unsaved"));
  document.title = `${file.dirty ? "• " : ""}${name} – Mapping Wizard`;
  $("changed").hidden = !file.changed_on_disk;
});
