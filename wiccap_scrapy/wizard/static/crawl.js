// The test crawl: its progress, its result and its downloads.

import { ask, downloadUrl, request } from "./api.js";
import { dataTree } from "./data-tree.js";
import { $, emptyState, fill, h, note, plural } from "./dom.js";
import { icon } from "./icons.js";
import { clearError, say } from "./notices.js";
import { ensureSecrets } from "./secrets.js";
import { onState, reported } from "./store.js";
import { showTab } from "./tabs.js";

const STATUSES = {
  idle: ["Not run", ""],
  running: ["Running", "active"],
  done: ["Complete", "good"],
  limited: ["Page limit reached", "active"],
  incomplete: ["Incomplete", "warning"],
  failed: ["Failed", "error"],
  cancelled: ["Cancelled", "warning"],
};
const FORMATS = { json: "JSON", xml: "XML", csv: "CSV", jsonl: "JSON Lines" };
const OUTDATED = "The rule has changed since this crawl began. Run it again to see what the rule gives now.";
let timer = null;

function body({ status, summary, tree }) {
  if (status === "idle")
    return emptyState("No test crawl yet", "Run test crawl fetches the site with this rule, as wiccap run would.");
  if (status === "running")
    return emptyState("Crawling…", "You can go on editing. The crawl keeps the rule that it started with.");
  return h("div", { class: "outcome" }, tree && dataTree(tree), summary && h("pre", {}, summary));
}

function draw(crawl) {
  const { status, pages, records, errors, seconds } = crawl;
  const running = status === "running";
  const outdated = crawl.outdated && !running;
  const [verdict, level] = STATUSES[status];
  const label = outdated ? `Outdated (${verdict.toLowerCase()})` : verdict;
  const counts = [
    plural(pages, "page"),
    plural(records, "record"),
    plural(errors, "error"),
    `${seconds.toFixed(1)} s`,
  ].join(" · ");
  if ($("crawl").dataset.status === "running" && !running && status !== "idle")
    say(`Test crawl: ${label.toLowerCase()}. ${counts}`);
  if ($("crawl-status").textContent !== label) $("crawl-status").textContent = label;
  $("crawl").dataset.status = status;
  $("crawl-status").className = `badge ${outdated ? "" : level}`;
  $("crawl-counts").textContent = status === "idle" ? "" : counts;
  $("cancel").hidden = $("crawl-progress").hidden = !running;
  $("run").disabled = running;
  $("downloads").hidden = running || !crawl.has_data;
  fill($("crawl-body"), outdated && note("warning", OUTDATED), body(crawl));
  clearTimeout(timer);
  if (running) timer = setTimeout(watchCrawl, 300);
}

export const watchCrawl = () => reported(request("crawl").then(draw));

onState(({ text }, previous) => {
  const hasChanged = previous && (text.document !== previous.text.document || text.xml !== previous.text.xml);
  if (hasChanged && $("crawl").dataset.status !== "idle") watchCrawl();
});

$("run").addEventListener("click", async () => {
  clearError();
  if (!(await ensureSecrets())) return;
  showTab("crawl");
  const limit = $("max-pages");
  if (limit.reportValidity()) reported(ask("crawl", limit.value ? { max_pages: limit.valueAsNumber } : {}).then(draw));
});
$("cancel").addEventListener("click", () => reported(request("crawl/cancel", {}).then(draw)));

const download = ([format, name]) =>
  h(
    "a",
    { href: downloadUrl("crawl/data", { format }), download: true, title: `Download as ${name}` },
    icon("download"),
    name,
  );
fill($("downloads"), Object.entries(FORMATS).map(download));
