// Modal dialogs.

import { h } from "./dom.js";

/**
 * Resolves to the pressed action's label, or null if dismissed. The last action is the default one. An action's
 * `run` may throw, which shows its error and keeps the dialog open, or return false, which only keeps it open.
 */
export function openDialog({ title, text, body, actions = [], dismiss = "Cancel", wide = false }) {
  const error = h("p", { class: "note error", role: "alert", hidden: true });
  const buttons = actions.map(({ label }, n) =>
    n === actions.length - 1
      ? h("button", { class: "primary" }, label)
      : h(
          "button",
          { class: "framed", type: "button", onclick: () => form.reportValidity() && run(actions[n]) },
          label,
        ),
  );
  const close = h("button", { class: "framed", type: "button", onclick: () => finish(null) }, dismiss);
  const form = h(
    "form",
    {},
    h("h2", {}, title),
    h("div", { class: "dialog-body" }, text && h("p", {}, text), body),
    error,
    h("div", { class: "dialog-actions" }, close, buttons),
  );
  const dialog = h("dialog", { "aria-label": title, class: wide && "wide" }, form);
  let resolve;

  function finish(label) {
    dialog.close();
    dialog.remove();
    resolve(label);
  }

  async function run(action) {
    error.hidden = true;
    buttons.forEach((button) => (button.disabled = true));
    try {
      if ((await action.run?.()) !== false) finish(action.label);
    } catch (failure) {
      error.hidden = false;
      error.textContent = failure.message;
    }
    buttons.forEach((button) => (button.disabled = false));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(actions.at(-1));
  });
  dialog.addEventListener("close", () => finish(null));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input[autofocus]")?.select();
  return new Promise((settle) => (resolve = settle));
}

export const confirmed = async (title, text, label) =>
  (await openDialog({ title, text, actions: [{ label }] })) !== null;

let controls = 0;

export function field(label, control) {
  control.id = `control-${++controls}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

export const choice = (attributes, label, detail) =>
  h("label", { class: "choice" }, h("input", attributes), h("span", {}, label), detail && h("small", {}, detail));

export const ticked = (container) => [...container.querySelectorAll("input:checked")].map((input) => input.value);
