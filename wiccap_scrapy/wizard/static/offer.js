// Offers the page's main list while the rule is empty. It is found in the background, and holds nothing up.

import { request } from "./api.js";
import { dataTable } from "./data-table.js";
import { h } from "./dom.js";
import { act, nodes, state } from "./store.js";

let askedFor = null;
let offer = null;

/** Returns the offer's elements if there is one for this page. `onFound` is called when one has arrived. */
export function offered(onFound) {
  const wanted = nodes.size === 1 && state.page?.view && state.preview ? `${state.text.document} ${state.page.id}` : null;
  if (wanted !== askedFor) {
    [askedFor, offer] = [wanted, null];
    const arrived = (answer) => {
      if (askedFor !== wanted) return;
      offer = answer.offer;
      onFound();
    };
    if (wanted) request("offer", {}).then(arrived, () => {});
  }
  if (!offer) return null;
  const accept = h("button", { class: "primary", onclick: () => act("offer/accept") }, "Use this list");
  const text = h("span", {}, offer.message, " Take it and delete what you don't need, or pick by hand.");
  return [h("div", { class: "banner offer", role: "group", "aria-label": "Offer" }, text, accept), dataTable(offer.preview)];
}
