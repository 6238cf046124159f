// Extracted data as a table, with fill rates and with the rows that differ from the rest.

import { h, plural } from "./dom.js";
import { colourOf } from "./overlay.js";
import { nodes, state } from "./store.js";

const LONGEST_CELL = 300;
const NAMED_ROWS = 8;
const ODDITIES = {
  missing: "has no value",
  struck: "has a struck-out value",
  second: "has a second candidate",
  shape: "has a value of another shape",
  advert: "is marked as an advert",
};

function heading({ name, node, filled, total, unfetched }, onColumn) {
  // Rounded down, so that 100% always means every row.
  const rate = total ? Math.floor((100 * filled) / total) : 0;
  // The Records of a list are counted, and a count has no rate.
  const isList = nodes.get(node)?.kind === "Record" && nodes.get(node).repeats;
  const level = rate < 100 ? (filled ? "warning" : "error") : unfetched ? "" : "good";
  const rest = unfetched ? `; ${plural(unfetched, "page")} not fetched` : "";
  const title = isList ? plural(filled, "record") : `Filled in ${filled} of ${total}${rest}`;
  const content = [
    node in state.child_matches && h("span", { class: `swatch ${colourOf(node)}` }),
    name,
    total > 0 && !isList && h("span", { class: `badge ${level}` }, unfetched ? `${rate}% of ${total}` : `${rate}%`),
  ];
  return h(
    "th",
    { scope: "col", class: node === state.selected && "current" },
    onColumn ? h("button", { title, onclick: () => node && onColumn(node) }, content) : content,
  );
}

function cell(value, column, { odd, unfetched }, onclick) {
  if (unfetched.includes(column)) return h("td", { class: "missing" }, "not fetched");
  const oddity = odd.find((each) => each.column === column);
  const text = value === null ? "null" : String(value).slice(0, LONGEST_CELL);
  const kinds = [value === null && "missing", oddity && "odd"].filter(Boolean).join(" ");
  return h("td", { class: kinds, title: oddity ? `This row ${ODDITIES[oddity.kind]}: ${text}` : text, onclick }, text);
}

/** `onColumn` is given a column's node, and `onRow` a row's details and the node of the clicked cell. */
export function dataTable({ title, columns, rows, row_details: details }, onColumn, onRow) {
  const line = (row, n) => {
    const show = (node) => (onRow && details[n].address ? () => onRow(details[n], node) : false);
    return h(
      "tr",
      { class: details[n].odd.length > 0 && "odd" },
      h("td", { onclick: show(null) }, details[n].number),
      row.map((value, column) => cell(value, column, details[n], show(columns[column].node))),
    );
  };
  const headings = columns.map((column) => heading(column, onColumn));
  return h(
    "table",
    { "aria-label": title },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "#"), headings)),
    h("tbody", {}, rows.map(line)),
  );
}

/** One line for each way in which rows differ from the rest, with a button for each such row. */
export function oddRows({ columns, row_details: details }, onRow) {
  const all = details.flatMap((row) => row.odd.map((oddity) => ({ row, ...oddity })));
  const line = (group) => {
    const { column, kind } = group[0];
    const button = ({ row }) =>
      h("button", { "aria-label": `Show row ${row.number}`, onclick: () => onRow(row, columns[column]?.node) }, row.number);
    const more = group.length > NAMED_ROWS && `and ${group.length - NAMED_ROWS} more`;
    const subject = column === null ? "The entry" : h("strong", {}, columns[column].name);
    return h("li", {}, h("span", {}, subject, ` ${ODDITIES[kind]} in row`), group.slice(0, NAMED_ROWS).map(button), more);
  };
  const groups = Map.groupBy(all, ({ column, kind }) => `${column} ${kind}`);
  return all.length > 0 && h("ul", { class: "odd-rows warning", "aria-label": "Odd rows" }, [...groups.values()].map(line));
}
