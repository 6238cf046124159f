// The parts of CodeMirror that the wizard's editor.js uses.

export { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
export { xmlLanguage } from "@codemirror/lang-xml";
export { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
export { lintGutter, setDiagnostics } from "@codemirror/lint";
export { searchKeymap } from "@codemirror/search";
export { EditorState, Transaction } from "@codemirror/state";
export { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
export { tags } from "@lezer/highlight";
