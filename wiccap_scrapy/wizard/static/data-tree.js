// Extracted data as a tree that folds. A branch is built when it is first opened.

import { h, plural } from "./dom.js";

function entry(key, value, open) {
  const name = h("span", { class: "key" }, String(key));
  if (value === null || typeof value !== "object") {
    const kind = value === null ? "missing" : typeof value;
    return h("div", { class: "leaf" }, name, h("span", { class: kind }, String(value)));
  }
  const size = Array.isArray(value)
    ? plural(value.length, "entry", "entries")
    : plural(Object.keys(value).length, "field");
  const branch = h("details", { open }, h("summary", {}, name, h("small", {}, size)));
  const build = () => branch.append(...entries(value));
  if (open) build();
  else branch.addEventListener("toggle", build, { once: true });
  return branch;
}

const entries = (value) =>
  Object.entries(value).map(([key, child], n) => entry(Array.isArray(value) ? n + 1 : key, child, n < 2));

export const dataTree = (value) =>
  h("div", { class: "data" }, value && typeof value === "object" ? entries(value) : entry("value", value));
