// The rule as text. Each keystroke goes to the server, which holds the one copy that counts.

import { ask } from "./api.js";
import { $, fill, h } from "./dom.js";
import { createEditor } from "./editor.js";
import { showError } from "./notices.js";
import { change, onState, refresh, reported, selectedNode, state } from "./store.js";
import { showTab } from "./tabs.js";

const TYPING = "xml/type";
const MAX_LISTED = 20;
const editor = createEditor($("xml-text"), { label: "XML of the rule", onInput: send, onSubmit: apply });
let base = null; // The server's text, from which the editor's comes.
let sent = null;
let isQueued = false;

const isUnsent = () => base !== null && editor.text() !== base.xml;

async function send() {
  if (isQueued) return;
  isQueued = true;
  try {
    await change(TYPING, () => {
      isQueued = false;
      return isUnsent() ? { xml: (sent = editor.text()) } : null;
    });
  } catch (error) {
    if (error.stale) send(); // The text goes again, unless the other tab's has taken its place.
    else showError(error);
  }
}

/** Has the server fetch and preview what the typed rule names. It doesn't while an address may be half typed. */
function apply() {
  if (state?.text.typing || isUnsent()) refresh();
}

async function putAside(xml, path) {
  if (await reported(ask("draft/add", { xml, path })))
    showError(new Error("The rule changed while you typed. Your version is kept, and Open lists it."));
}

function drawProblems() {
  const entry = ({ line, message, warning }) =>
    h(
      "li",
      { class: warning ? "warning" : "error" },
      h("button", { onclick: () => (editor.reveal(line), editor.focus()) }, line > 0 && `Line ${line}: `, message),
    );
  editor.mark(state.problems);
  fill($("xml-problems"), state.problems.slice(0, MAX_LISTED).map(entry)).hidden = !state.problems.length;
}

onState(({ text, file, selected }, previous, route) => {
  const isOther = text.document !== base?.document;
  if (route !== TYPING && (isOther || text.xml !== base.xml)) {
    if (isUnsent() && editor.text() !== text.xml) putAside(editor.text(), base.path);
    if (isOther) editor.open(text.xml);
    else editor.update(text.xml);
  }
  base = { document: text.document, path: file.path, xml: route === TYPING ? sent : text.xml };
  if (isUnsent()) send();
  else drawProblems();
  if (isOther && !text.readable) showTab("xml");
  if (selected !== previous?.selected && document.activeElement !== $("xml-text")) editor.reveal(selectedNode().line);
  $("xml-apply").disabled = !text.typing;
  $("xml-status").textContent = text.typing
    ? "Apply, or a click elsewhere, tries this text on the site."
    : "This is what Save writes. You can edit it.";
});

$("xml-apply").addEventListener("click", apply);
$("xml-text").addEventListener("focusout", () => document.hasFocus() && apply());
addEventListener("beforeunload", (event) => isUnsent() && event.preventDefault());
