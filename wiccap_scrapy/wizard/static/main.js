// Each module wires up its own part of index.html when it is imported.

import { watchCrawl } from "./crawl.js";
import { $ } from "./dom.js";
import "./files.js";
import { icon } from "./icons.js";
import "./picking.js";
import "./preview.js";
import "./properties.js";
import "./repair.js";
import "./shortcuts.js";
import "./source.js";
import "./splitters.js";
import "./stages.js";
import { refresh } from "./store.js";
import "./tree-drag.js";
import "./tree-edit.js";
import "./xml.js";

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));

const connect = async () => (await refresh()) && watchCrawl();

$("reconnect").addEventListener("click", connect);
connect();
