// New, open, skeleton and save, the list of unsaved work, and the banner for a file that changed on disk.

import { ask, enqueue, isBusy, request } from "./api.js";
import { choice, confirmed, field, openDialog, ticked } from "./dialog.js";
import { $, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { clearError, showError } from "./notices.js";
import { act, change, onState, reported, state } from "./store.js";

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

const option = (route, body, label, detail) =>
  choice({ type: "radio", name: "rule", value: JSON.stringify([route, body]) }, label, detail);

function draftOption({ id, path, start, written, outdated }) {
  const name = path ?? `Untitled${start ? `, for ${start}` : ""}`;
  const time = new Date(written * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const row = option("draft/open", { id }, name, `${outdated ? "Older than its file" : "Unsaved"}, ${time}`);

  async function discard() {
    const text = `The unsaved changes of ${time} can't be brought back.`;
    if ((await confirmed(`Discard the changes to ${name}?`, text, "Discard")) && (await act("draft/discard", { id })))
      row.remove();
  }

  const button = { type: "button", "aria-label": `Discard the changes to ${name}`, title: "Discard", onclick: discard };
  row.append(h("button", button, icon("trash")));
  return row;
}

async function chooseRule({ title, text, label, optionsIn }) {
  const files = await ask("files").catch(showError);
  if (!files) return;
  const body = h("div", { class: "choices", role: "radiogroup", "aria-label": "Rules" }, optionsIn(files));
  const first = body.querySelector("input");
  if (!first) return openDialog({ title, text: `There are no rules under ${files.folder}.`, dismiss: "Close" });
  first.checked = true;
  const run = () => ticked(body).length > 0 && change(...JSON.parse(ticked(body)[0]));
  await openDialog({ title, text, body, actions: [{ label, run }] });
}

export const open = () =>
  chooseRule({
    title: "Open a rule",
    text: "These are under the working folder.",
    label: "Open rule",
    optionsIn: ({ rules, drafts }) => [rules.map((path) => option("open", { path }, path)), drafts.map(draftOption)],
  });

$("open").addEventListener("click", open);
$("save").addEventListener("click", () => save());
$("save-as").addEventListener("click", () => save(true));
$("new").addEventListener("click", () => act("new"));
$("skeleton").addEventListener("click", () =>
  chooseRule({
    title: "Start from a skeleton",
    text: "You get that rule's tree with no mappings. Select each node and point at its content.",
    label: "Use skeleton",
    optionsIn: ({ rules, bundled }) => [
      rules.map((path) => option("skeleton", { path }, path)),
      bundled.map((path) => option("skeleton", { path }, path, "Bundled")),
    ],
  }),
);
$("keep-mine").addEventListener("click", () => act("save", { overwrite: true }));
$("load-disk").addEventListener("click", () => act("open", { path: state.file.path }));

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
