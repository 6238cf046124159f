// A proposed repair, side by side with the rule, to accept node by node.

import { ask } from "./api.js";
import { openDialog } from "./dialog.js";
import { $, fill, h, note, plural } from "./dom.js";
import { icon } from "./icons.js";
import { clearError, say, withProgress } from "./notices.js";
import { ensureSecrets } from "./secrets.js";
import { change, refresh, reported } from "./store.js";

const LEVELS = { unchanged: "", mended: "good", unsure: "warning", gone: "error" };
const DECLINED = "Declined: it keeps its old mapping, which may give nothing or a wrong value.";

function side(mapping, values) {
  const entry = (value) => (value === null ? h("li", { class: "missing" }, "null") : h("li", { title: value }, value));
  return h("td", {}, mapping, values.length > 0 && h("ul", {}, values.map(entry)));
}

function rowOf(finding) {
  const { path, name, kind, depth, verdict, evidence } = finding;
  const values = verdict === "unchanged" ? [] : finding.values;
  const box = finding.new && h("input", { type: "checkbox", checked: true, "aria-label": `Accept ${path}` });
  const caution = h("p", { class: "caution", "aria-live": "polite" });
  const title = h("div", { class: "name", title: path }, icon(kind), name);
  title.style.setProperty("--depth", depth);
  const isOff = finding.new && ["gone", "unsure"].includes(verdict);
  const proposed = finding.new
    ? [h("pre", {}, finding.new), isOff && h("small", {}, "Switched off, as the old mapping finds something else.")]
    : h("span", { class: "missing" }, "No change");
  const element = h(
    "tr",
    {},
    h("td", {}, box),
    h("th", { scope: "row" }, title),
    h("td", {}, h("span", { class: `badge ${LEVELS[verdict]}` }, verdict), h("small", {}, evidence), caution),
    side(
      h("pre", {}, finding.old),
      values.map(([before]) => before),
    ),
    side(
      proposed,
      values.map(([, after]) => after),
    ),
  );
  return { ...finding, element, box, caution, wanted: true };
}

function review({ id, summary, notes, findings }) {
  const rows = findings.map(rowOf);
  const offered = rows.filter((row) => row.box);
  const accepted = () => rows.flatMap((row, position) => (row.box?.checked ? [position] : []));
  const heading = h("h3", { "aria-live": "polite" });
  const diff = h("pre", { class: "diff", tabindex: 0, role: "group", "aria-label": "Changes to the rule" });

  async function update() {
    // A parent comes before its children, so one pass settles them all.
    for (const row of offered) {
      const missing = row.needs.map((position) => rows[position]).find((outer) => !outer.box.checked);
      row.box.disabled = Boolean(missing);
      row.box.checked = row.wanted && !missing;
      row.element.classList.toggle("declined", !row.box.checked);
      const caution = missing ? `It holds only with the change to ${missing.name}.` : row.wanted ? "" : DECLINED;
      if (row.caution.textContent !== caution) row.caution.textContent = caution;
    }
    heading.textContent = `${accepted().length} of ${plural(offered.length, "change")} accepted`;
    const line = (text) => h("div", { class: text.startsWith("+") ? "good" : "error" }, text);
    await ask("repair/diff", { id, accepted: accepted() }).then(
      (answer) => fill(diff, answer.diff.map(line)),
      (error) => fill(diff, error.message),
    );
  }

  const want = (some, on) => () => {
    for (const row of some) row.wanted = on ?? row.box.checked;
    update();
  };
  for (const row of offered) row.box.addEventListener("change", want([row]));
  const all = (label, on) => h("button", { type: "button", class: "framed", onclick: want(offered, on) }, label);
  const columns = [h("span", { class: "unseen" }, "Accept"), "Node", "Verdict", "Old", "New"];
  const head = h(
    "tr",
    {},
    columns.map((label) => h("th", { scope: "col" }, label)),
  );
  const lines = rows.map((row) => row.element);
  const table = h("table", {}, h("thead", {}, head), h("tbody", {}, lines));
  const body = h(
    "div",
    { class: "repair" },
    h("p", {}, `${summary} Old values are from the last good run, and new ones from the site as it is now.`),
    notes.length > 0 && note("warning", notes.join("\n")),
    h("div", { class: "findings", tabindex: 0, role: "group", "aria-label": "Nodes" }, table),
    offered.length > 0 && [h("header", {}, heading, all("Accept all", true), all("Decline all", false)), diff],
  );
  const run = () => {
    if (!accepted().length) throw new Error("Accept at least one change, or cancel.");
    return change("repair/apply", { id, accepted: accepted() });
  };
  if (!offered.length) return openDialog({ title: "Repair: no change to propose", body, dismiss: "Close", wide: true });
  update();
  return openDialog({ title: "Repair", body, actions: [{ label: "Apply", run }], wide: true });
}

async function repair() {
  const proposal = await withProgress("Repairing…", () => ask("repair", {}));
  say("");
  refresh(); // The page in view was fetched again.
  await review(proposal);
}

let isOpen = false;

$("repair").addEventListener("click", async () => {
  if (isOpen) return;
  isOpen = true;
  clearError();
  if (await ensureSecrets()) await reported(repair());
  isOpen = false;
});
