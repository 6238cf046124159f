// The live preview, as a table or as a tree. It has a few more pages fetched, and shows a clicked row on its page.

import { ask, request } from "./api.js";
import { elementAt, onPageLoad, shownPage } from "./browser.js";
import { dataTable, oddRows } from "./data-table.js";
import { dataTree } from "./data-tree.js";
import { $, emptyState, fill, h, note, plural } from "./dom.js";
import { offered } from "./offer.js";
import { reveal } from "./picking.js";
import { act, nodes, onState, reported, state } from "./store.js";
import { draw as drawTree, select } from "./tree.js";

let asTable = true;
let isSampling = false;
let awaited = null; // The element to show once its page has loaded.

async function showRow({ address }, node) {
  if (!(await act("row/show", { address, node }))) return;
  const page = state.page.id;
  await reported(
    ask("row/element", { address, node }).then(({ element }) => {
      awaited = { page, element };
      revealAwaited();
    }),
  );
}

function revealAwaited() {
  if (!awaited || awaited.page !== shownPage) return;
  reveal(elementAt(awaited.element) ?? null);
  awaited = null;
}

/** Its answer is no State, which would take back a message or a name that is being typed. */
async function sample() {
  if (isSampling || !state.preview?.can_sample) return;
  const asked = state;
  isSampling = true;
  const answer = await request("sample", {}).catch(() => null);
  isSampling = false;
  if (!answer) return;
  if (state !== asked && state.preview?.can_sample) return sample();
  if (state !== asked) return;
  if (answer.xml !== state.text.xml || answer.selected !== state.selected) return; // Another tab is ahead.
  Object.assign(state, { preview: answer.preview, tree: answer.tree });
  draw();
  drawTree();
}

function content(preview) {
  const offer = offered(draw);
  if (offer) return offer;
  if (nodes.size === 1)
    return emptyState("No data yet", "Press Extract Record, then click one entry of a list in the page.");
  if (!preview) return emptyState("The rule can't run yet", "Mend the problems that are listed under the tree.");
  if (!asTable) return dataTree(preview.tree);
  if (!preview.columns.length)
    return emptyState("No Items here yet", "Use Extract Record for a list, or Extract Item for a value.");
  if (!preview.rows.length)
    return emptyState("Nothing matched", "Click the node in the tree to fetch its page, or use Refine.");
  return [oddRows(preview, showRow), dataTable(preview, (node) => select(node, true), showRow)];
}

function summary({ title, total, rows, pages, unfetched }) {
  const facts = [
    `${plural(total, "row")} from ${plural(pages, "page")}`,
    total > rows.length && `${rows.length} shown`,
    unfetched > 0 && `${plural(unfetched, "link")} left for the test crawl`,
  ];
  return [h("strong", {}, title), facts.filter(Boolean).join(" · ")];
}

function draw() {
  const { preview } = state;
  $("as-table").ariaPressed = asTable;
  $("as-tree").ariaPressed = !asTable;
  fill($("preview-summary"), preview && nodes.size > 1 && summary(preview));
  fill(
    $("preview-body"),
    preview?.problems.map((text) => note("warning", text)),
    content(preview),
  );
}

for (const id of ["as-table", "as-tree"]) {
  $(id).addEventListener("click", () => {
    asTable = id === "as-table";
    draw();
  });
}
onState(draw);
onState(sample);
onPageLoad(() => queueMicrotask(revealAwaited));
