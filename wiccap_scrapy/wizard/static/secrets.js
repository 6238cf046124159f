// Asks for the passwords that an opened rule needs.

import { field, openDialog } from "./dialog.js";
import { $, h } from "./dom.js";
import { withProgress } from "./notices.js";
import { change, onState, state } from "./store.js";

let asking = null;

async function askForSecrets() {
  const wanted = state.secrets;
  const inputs = wanted.map(() => h("input", { type: "password", autocomplete: "off", required: true }));
  const values = () => Object.fromEntries(wanted.map(({ name }, n) => [name, inputs[n].value]));
  const run = () => withProgress("Trying it…", () => change("secrets", { values: values() }));
  const pressed = await openDialog({
    title: "This rule needs a password",
    text: "It goes only to the site that is named, and is kept in memory until the wizard stops.",
    body: wanted.map(({ name, hosts }, n) => field(`${name}, for ${hosts.join(" and ")}`, inputs[n])),
    actions: [{ label: "Continue", run }],
  });
  return pressed !== null;
}

/** Resolves to whether the rule has its secrets, after asking for those that it lacks. */
export async function ensureSecrets() {
  if (!state?.secrets.length) return true;
  asking ??= askForSecrets().finally(() => (asking = null));
  return asking;
}

onState(({ secrets, text }, previous) => {
  const names = secrets.map(({ name }) => name).join(" and ");
  $("secrets").hidden = !secrets.length;
  $("secrets-text").textContent = secrets.some(({ refused }) => refused)
    ? `The login failed with this ${names}.`
    : `This rule needs ${names}.`;
  if (text.document !== previous?.text.document) ensureSecrets();
});

$("enter-secrets").addEventListener("click", ensureSecrets);
