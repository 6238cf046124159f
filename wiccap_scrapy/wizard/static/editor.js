// CodeMirror, set up for a rule's XML.

import * as cm from "./vendor/codemirror.js";

const { EditorView, tags } = cm;

const colours = cm.HighlightStyle.define([
  { tag: [tags.tagName, tags.angleBracket], color: "var(--accent)" },
  { tag: tags.attributeName, color: "var(--violet)" },
  { tag: [tags.attributeValue, tags.special(tags.string)], color: "var(--good)" },
  { tag: [tags.comment, tags.processingInstruction], color: "var(--muted)" },
]);

const chrome = { color: "var(--muted)", background: "var(--chrome)", borderColor: "var(--line)" };
const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--mono)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters, .cm-panels": chrome,
  ".cm-tooltip": { ...chrome, color: "var(--text)", maxWidth: "600px" },
  ".cm-activeLineGutter": { color: "var(--text)", background: "var(--accent-soft)" },
  ".cm-button, .cm-textfield": { color: "var(--text)", background: "var(--surface)" },
  ".cm-lint-marker": { width: "12px", height: "12px", verticalAlign: "middle" },
});

/** Returns the one change that turns a text into another, and leaves their common start and end alone. */
function difference(old, text) {
  const shorter = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === text[start]) start += 1;
  while (start + end < shorter && old.at(-1 - end) === text.at(-1 - end)) end += 1;
  return { from: start, to: old.length - end, insert: text.slice(start, text.length - end) };
}

/** Left to itself, Chromium types over a selection with inline styles, which the Content-Security-Policy forbids. */
function typeOverSelection({ inputType, data }, view) {
  if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export function createEditor(host, { label, onInput, onSubmit }) {
  const isTyped = (transaction) => transaction.docChanged && !transaction.annotation(cm.Transaction.remote);
  const submit = { key: "Mod-Enter", run: () => (onSubmit(), true) };
  const extensions = [
    cm.lintGutter(),
    cm.lineNumbers(),
    cm.highlightActiveLineGutter(),
    cm.highlightSpecialChars(),
    cm.history(),
    cm.indentOnInput(),
    cm.bracketMatching(),
    cm.xmlLanguage,
    cm.syntaxHighlighting(colours),
    cm.keymap.of([submit, ...cm.defaultKeymap, ...cm.historyKeymap, ...cm.searchKeymap]),
    theme,
    EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorView.updateListener.of((update) => update.transactions.some(isTyped) && onInput()),
  ];
  // In a shadow root CodeMirror needs no <style> element, which the Content-Security-Policy forbids.
  const root = host.attachShadow({ mode: "open" });
  const view = new EditorView({ root, parent: root, extensions });
  const lineAt = (number) => view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines));

  return {
    text: () => view.state.doc.toString(),

    /** Starts afresh, so that the editor's own undo can't bring back another rule's text. */
    open: (doc) => view.setState(cm.EditorState.create({ doc, extensions })),

    update(text) {
      const annotations = [cm.Transaction.remote.of(true), cm.Transaction.addToHistory.of(false)];
      view.dispatch({ changes: difference(this.text(), text), annotations });
    },

    mark(problems) {
      const diagnostics = problems.map(({ line, message, warning }) => {
        const { from, to, text } = lineAt(line);
        return { from: from + text.search(/\S|$/), to, message, severity: warning ? "warning" : "error" };
      });
      view.dispatch(cm.setDiagnostics(view.state, diagnostics));
    },

    reveal(line) {
      const { from, text } = lineAt(line);
      const anchor = from + text.search(/\S|$/);
      view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 54 }) });
    },

    focus: () => view.focus(),
  };
}
