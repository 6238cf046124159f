// The dialog of Fill form, for a form or for each page of a login.

import { ask } from "./api.js";
import { choice, field, openDialog, ticked } from "./dialog.js";
import { h } from "./dom.js";
import { say, showError, withProgress } from "./notices.js";
import { change, refresh } from "./store.js";

let groups = 0;

const fieldset = (legend, ...content) => h("fieldset", {}, h("legend", {}, legend), content);

/** Returns what is drawn for a field, and a function that reads its value. */
function control({ label, type, value, options }) {
  const several = Array.isArray(value);
  const isChosen = (option) => [value].flat().includes(option.value);
  if (type === "select") {
    const offered = several || options.some(isChosen) ? options : [{ value, text: "" }, ...options];
    const select = h("select", { multiple: several });
    select.append(...offered.map((each) => new Option(each.text, each.value, isChosen(each), isChosen(each))));
    const read = () => (several ? [...select.selectedOptions].map((option) => option.value) : select.value);
    return { drawn: field(label, select), read };
  }
  if (options.length) {
    const name = `group-${++groups}`;
    const box = (each) => choice({ type, name, value: each.value, checked: isChosen(each) }, each.text);
    const drawn = fieldset(label, options.map(box));
    return { drawn, read: () => (several ? ticked(drawn) : (ticked(drawn)[0] ?? "")), isGroup: true };
  }
  if (type === "checkbox") {
    const box = h("input", { type, checked: value === "True" });
    return { drawn: field(label, box), read: () => (box.checked ? "True" : "False") };
  }
  const input =
    type === "textarea" ? h("textarea", { rows: 3 }, value) : h("input", { type, value, autocomplete: "off" });
  return { drawn: field(label, input), read: () => input.value };
}

/** Puts each run of fields that share a legend under it. A group of boxes that has it to itself bears it already. */
function underLegends(fields, controls) {
  const runs = [];
  fields.forEach(({ legend }, n) => {
    if (!runs.length || runs.at(-1).legend !== legend) runs.push({ legend, members: [] });
    runs.at(-1).members.push({ ...controls[n], name: fields[n].name });
  });
  return runs.map(({ legend, members }) => {
    const drawn = members.map((each) => each.drawn);
    if (!legend || (members.length === 1 && members[0].isGroup)) return drawn;
    for (const each of members) if (each.isGroup) each.drawn.querySelector("legend").textContent = each.name;
    return fieldset(legend, drawn);
  });
}

/** Resolves to the login's next form, if it has one. */
async function askFor(form) {
  const controls = form.fields.map(control);
  const untouched = controls.map(({ read }) => JSON.stringify(read()));
  const login = choice({ type: "checkbox", checked: form.login }, "This is a login", "Sent once, before the crawl");
  const trusted = choice({ type: "checkbox" }, "The login did work", "Keep it unchecked");
  trusted.hidden = true;
  const buttons = form.buttons.map((text, n) => new Option(text, n, false, n === form.button));
  const button = buttons.length > 1 && h("select", {}, buttons);
  let next = null;

  async function run() {
    // The rule names only what was changed; the form supplies the rest each time.
    const entries = form.fields.map(({ name }, n) => [name, controls[n].read()]);
    const values = Object.fromEntries(entries.filter(([, value], n) => JSON.stringify(value) !== untouched[n]));
    const body = { element: form.element, values, button: button ? button.selectedIndex : null };
    if (!login.control.checked) return change("form/fill", body);
    const logIn = () => change("form/fill", { ...body, login: true, trusted: trusted.control.checked });
    try {
      await withProgress("Logging in…", logIn);
    } catch (error) {
      say("");
      trusted.hidden = !(await ask("login")).unproven;
      throw error;
    }
    next = (await ask("login")).next_form;
  }

  await openDialog({
    title: form.login ? "Log in" : "Fill in the form",
    text: form.login && "The password is never saved: the rule names an environment variable for it.",
    body: [underLegends(form.fields, controls), button && field("Button to press", button), login, trusted],
    actions: [{ label: "Submit", run }],
  });
  return next;
}

/** Resolves to false if there is no form at that element. */
export async function fillForm(element) {
  let form = await ask("form/fields", { element }).catch(showError);
  if (!form) return false;
  if (form.rendered) await refresh();
  while (form) form = await askFor(form);
  return true;
}
