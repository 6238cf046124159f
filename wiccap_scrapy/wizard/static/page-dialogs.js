// The questions on where the rule starts, whether it needs a browser, and what type a value has.

import { ask } from "./api.js";
import { choice, openDialog, ticked } from "./dialog.js";
import { $, h, note, plural } from "./dom.js";
import { clearError, say, showError, withProgress } from "./notices.js";
import { change, nodes, onState, state } from "./store.js";

let isOfferClosed = false;

/** Resolves to whether the rule leads to the shown page. If it doesn't, the user may start the rule there. */
export async function ensureReached() {
  if (state.page?.reached !== false) return true;
  const isMapped = [...nodes.values()].some((node) => node.id !== "" && node.mapped);
  const text = isMapped
    ? "The rule does not lead to this page. If it starts here, its nodes are looked for here, and not on its present " +
      "first page. To keep that page, go back, and use Follow link or Extract Sections on the link that leads here."
    : "The rule does not start at this page yet.";
  const body = h("code", {}, state.page.url);
  const actions = [{ label: "Start here", run: () => change("start-here", {}) }];
  return (await openDialog({ title: "Start the rule at this page?", text, body, actions })) !== null;
}

function typeChoice({ type, current, examples, read, errors, error }, number) {
  const name = [type.convert_to ?? "Plain text", type.locale, type.format].filter(Boolean).join(", ");
  const count = errors ? `fails on ${errors} of ${read + errors}` : `reads ${plural(read, "value")}`;
  const label = [h("strong", {}, name), h("code", { class: "examples" }, examples.join("  ·  "))];
  const badge = h("span", { class: `badge ${errors ? "warning" : "good"}`, title: error }, count);
  return choice({ type: "radio", name: "type", value: number, checked: current, "aria-label": name }, label, badge);
}

export async function chooseType() {
  clearError();
  const item = await ask("type/choices", {}).catch(showError);
  if (!item) return;
  const body = h("div", { class: "choices", role: "radiogroup", "aria-label": "Type" }, item.choices.map(typeChoice));
  const text = "Each type was tried on the pages fetched so far. One that could read no value is left out.";
  const run = () => change("type/set", item.choices[ticked(body)[0]].type);
  await openDialog({ title: `The type of ${item.name}`, text, body, actions: [{ label: "Use this type", run }] });
}

async function offerBrowserless() {
  clearError();
  const offer = await withProgress("Looking for the data…", () => ask("browserless", {})).catch(showError);
  say("");
  if (!offer) return;
  const body = [offer.notes.map((text) => h("p", {}, text)), offer.warnings.map((text) => note("warning", text))];
  const text =
    "Its values may be in another notation, such as 4.5 for $4.50. Its data may be JSON, which can't be clicked, so " +
    "pick all your Items first.";
  const actions = [{ label: "Use this rule", run: () => change("browserless/apply", {}) }];
  await openDialog({ title: "A rule that needs no browser", text, body, actions });
}

$("browserless-look").addEventListener("click", offerBrowserless);
$("browserless-close").addEventListener("click", () => ($("browserless").hidden = isOfferClosed = true));
onState(({ may_do_without_browser: isOffered }) => {
  isOfferClosed &&= isOffered;
  $("browserless").hidden = !isOffered || isOfferClosed;
});
