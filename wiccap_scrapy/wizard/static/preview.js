// The live preview, as a table with fill rates or as a tree.

import { dataTree } from "./data-tree.js";
import { $, emptyState, fill, h, note, plural } from "./dom.js";
import { colourOf } from "./overlay.js";
import { nodes, onState, state } from "./store.js";
import { select } from "./tree.js";

const LONGEST_CELL = 300;
let asTable = true;

function heading({ name, node, filled, total }) {
  // Rounded down, so that 100% always means every row.
  const rate = total ? Math.floor((100 * filled) / total) : 0;
  // The Records of a list are counted, and a count has no rate.
  const isList = nodes.get(node)?.kind === "Record" && nodes.get(node).repeats;
  const level = rate === 100 ? "good" : filled ? "warning" : "error";
  const title = isList ? plural(filled, "record") : `Filled in ${filled} of ${total}`;
  return h(
    "th",
    { scope: "col", class: node === state.selected && "current" },
    h(
      "button",
      { title, onclick: () => node && select(node, true) },
      node in state.child_matches && h("span", { class: `swatch ${colourOf(node)}` }),
      name,
      total > 0 && !isList && h("span", { class: `badge ${level}` }, `${rate}%`),
    ),
  );
}

function cell(value) {
  if (value === null) return h("td", { class: "missing" }, "null");
  const text = String(value).slice(0, LONGEST_CELL);
  return h("td", { title: text }, text);
}

const table = ({ title, columns, rows }) =>
  h(
    "table",
    { "aria-label": title },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "#"), columns.map(heading))),
    h(
      "tbody",
      {},
      rows.map((row, n) => h("tr", {}, h("td", {}, n + 1), row.map(cell))),
    ),
  );

function content(preview) {
  if (nodes.size === 1)
    return emptyState("No data yet", "Press Extract Record, then click one entry of a list in the page.");
  if (!preview) return emptyState("The rule can't run yet", "Mend the problems that are listed under the tree.");
  if (!asTable) return dataTree(preview.tree);
  if (!preview.columns.length)
    return emptyState("No Items here yet", "Use Extract Record for a list, or Extract Item for a value.");
  if (!preview.rows.length)
    return emptyState("Nothing matched", "Click the node in the tree to fetch its page, or use Refine.");
  return table(preview);
}

function summary({ title, total, rows, pages, unfetched }) {
  const facts = [
    `${plural(total, "row")} from ${plural(pages, "page")}`,
    total > rows.length && `first ${rows.length} shown`,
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
