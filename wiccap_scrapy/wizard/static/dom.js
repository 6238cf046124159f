// Builds elements. Strings only ever become text nodes, so a site's text can't turn into markup.

export const $ = (id) => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false) setAttribute(element, name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replaces the children. Lists are flattened; null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function setAttribute(element, name, value) {
  if (value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

export const plural = (count, noun, nouns = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;

export const emptyState = (title, text, ...more) =>
  h("div", { class: "empty" }, h("h3", {}, title), text && h("p", {}, text), more);

export const note = (level, text) => h("p", { class: `note ${level}` }, text);

export const isTyping = (element) =>
  element.matches?.("#xml-text, textarea, select, input:not([type=checkbox], [type=radio])");

/** Left, Right, Home and End move along a row of buttons, which is one stop for Tab. */
export function roving(container, onMove = () => {}) {
  const buttons = [...container.querySelectorAll("button")];
  const stopAt = (current) => buttons.forEach((button) => (button.tabIndex = button === current ? 0 : -1));
  stopAt(buttons[0]);
  container.addEventListener("focusin", (event) => stopAt(event.target));
  container.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons.at(to).focus();
    onMove(buttons.at(to));
  });
}
