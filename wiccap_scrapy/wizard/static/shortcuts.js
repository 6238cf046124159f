// Keys that work anywhere, the page included, and the list of all keys.

import { onPageLoad } from "./browser.js";
import { openDialog } from "./dialog.js";
import { $, h, isTyping } from "./dom.js";
import { open, save } from "./files.js";
import { clearError } from "./notices.js";
import { act, onState, state } from "./store.js";
import { arm, pressNumber } from "./tools.js";
import { rowOf } from "./tree.js";

const KEYS = {
  Anywhere: {
    "Ctrl+S, Ctrl+O": "Save, open",
    "Ctrl+Z, Ctrl+Y": "Undo, redo",
    "Alt+1 … Alt+8": "Arm a pick tool",
    Esc: "Disarm it",
    F6: "Go between the tree and the page",
  },
  "In the tree": {
    Arrows: "Select, fold and unfold",
    Enter: "Show the node's page",
    "Insert, F2, Delete": "Add, rename, delete",
    "Ctrl+C, Ctrl+V": "Copy, paste",
    "Alt+Arrows": "Move the node",
  },
  "While picking": {
    "↑, ↓": "Widen to the parent, narrow to a child",
    "←, →": "Go to the element before or after",
    Enter: "Pick the outlined element",
    "Shift+click": "Hold an element, to pick from its path",
  },
};

function showKeys() {
  const list = (keys) => Object.entries(keys).map(([key, effect]) => [h("dt", {}, key), h("dd", {}, effect)]);
  const body = Object.entries(KEYS).map(([title, keys]) => [h("h3", {}, title), h("dl", {}, list(keys))]);
  openDialog({ title: "Keyboard shortcuts", body, dismiss: "Close" });
}

const undo = () => act("undo", () => (state.can_undo ? {} : null));
const redo = () => act("redo", () => (state.can_redo ? {} : null));

function commitAndSave(asNew) {
  const focused = document.activeElement;
  if (isTyping(focused) && focused !== $("xml-text")) {
    focused.blur(); // Commits the half-typed name or property.
    focused.focus();
  }
  save(asNew);
}

function commandFor(event) {
  if (event.key === "F6")
    return () => (document.activeElement === $("frame") ? rowOf(state.selected) : $("frame")).focus();
  const typing = isTyping(event.target);
  if (event.altKey) return !typing && /^Digit[1-8]$/.test(event.code) && (() => pressNumber(Number(event.code.at(-1))));
  if (!event.ctrlKey && !event.metaKey) return null;
  const anywhere = { s: () => commitAndSave(event.shiftKey), o: open };
  const history = typing ? {} : { z: event.shiftKey ? redo : undo, y: redo };
  return { ...anywhere, ...history }[event.key.toLowerCase()];
}

function onKey(event) {
  if (!state || document.querySelector("dialog")) return;
  if (event.key === "Escape") {
    clearError();
    return arm(null);
  }
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
}

document.addEventListener("keydown", onKey);
onPageLoad((page) => page.addEventListener("keydown", onKey));
$("help").addEventListener("click", showKeys);
$("undo").addEventListener("click", undo);
$("redo").addEventListener("click", redo);
onState(() => {
  $("undo").disabled = !state.can_undo;
  $("redo").disabled = !state.can_redo;
});
