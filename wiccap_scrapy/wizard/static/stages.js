// The paper's four stages. They show where you are and lead to the right pane, but lock nothing.

import { $, fill, h, setAttribute } from "./dom.js";
import { say } from "./notices.js";
import { nodes, onState, state } from "./store.js";
import { currentTab, onTab, showTab } from "./tabs.js";
import { rowOf } from "./tree.js";

const STAGES = [
  { name: "Structure", tab: "preview", advice: "Lay out the tree, or start from another rule's skeleton." },
  { name: "Content", tab: "preview", advice: "Select a node, press a tool, and click what it stands for in the page." },
  { name: "Rule", tab: "xml", advice: "Read the XML, edit it if you like, and save it." },
  { name: "Test", tab: "crawl", advice: "Crawl the site with this rule, and download the data." },
];
let chosen = null;

function draw() {
  const hasContent = [...nodes.values()].some((node) => node.id !== "" && node.mapped);
  const current = { xml: "Rule", crawl: "Test" }[currentTab] ?? chosen ?? (hasContent ? "Content" : "Structure");
  for (const { name } of STAGES) setAttribute($(`stage-${name}`), "aria-current", name === current ? "step" : null);
  $("tree-start").hidden = nodes.size > 1 && chosen !== "Structure";
}

function enter({ name, tab, advice }) {
  chosen = tab === "preview" ? name : null;
  showTab(tab);
  say(advice);
  if (name === "Structure") rowOf(state.selected).focus();
}

const step = (stage, n) =>
  h(
    "li",
    {},
    h(
      "button",
      { id: `stage-${stage.name}`, title: stage.advice, onclick: () => enter(stage) },
      h("span", { class: "number", "aria-hidden": "true" }, n + 1),
      stage.name,
    ),
  );

fill($("stages"), STAGES.map(step));
onTab(draw);
onState((_, __, route) => {
  if (["pick", "go", "suggest", "open", "new"].includes(route)) chosen = null;
  draw();
});
