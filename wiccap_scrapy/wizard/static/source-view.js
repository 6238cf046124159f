// A long text in rows of fixed height, of which only the visible ones exist.

import { h } from "./dom.js";

const ROW_HEIGHT = 18;
const SPARE_ROWS = 20;
const GUTTER = 76;
const SYNTAX = ["", "tag", "string", "comment"];
const [FOUND, MARKED] = [4, 8]; // Bits above the syntax.

function syntaxOf(text) {
  const styles = new Uint8Array(text.length);
  for (const { 0: tag, index } of text.matchAll(/<!--[^]*?(?:-->|$)|<[a-z/!?][^<>]*>?/gi)) {
    const isComment = tag.startsWith("<!--");
    styles.fill(isComment ? 3 : 1, index, index + tag.length);
    if (isComment) continue;
    for (const quoted of tag.matchAll(/"[^"]*"|'[^']*'/g)) {
      styles.fill(2, index + quoted.index, index + quoted.index + quoted[0].length);
    }
  }
  return styles;
}

function wrap(text, columns) {
  const rows = [];
  let start = 0;
  text.split("\n").forEach((line, n) => {
    const lineEnd = start + line.length - Number(line.endsWith("\r"));
    let from = start;
    do {
      let end = Math.min(from + columns, lineEnd);
      if (text.codePointAt(end - 1) > 0xffff) end += 1; // Keeps a surrogate pair whole.
      rows.push({ start: from, end, line: from === start ? n + 1 : "" });
      from = end;
    } while (from < lineEnd);
    start += line.length + 1;
  });
  return rows;
}

export class SourceView {
  #text = "";
  #styles = new Uint8Array();
  #rows = [];
  #drawn = new Map();
  #columns = 0;

  constructor(scroller, sheet) {
    Object.assign(this, { scroller, sheet });
    scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#layOut()).observe(scroller);
  }

  setText(text) {
    this.#text = text;
    this.#styles = syntaxOf(text);
    this.#columns = 0;
    this.scroller.scrollTop = 0;
    this.#layOut();
  }

  setFound(spans) {
    this.#flag(FOUND, spans);
  }

  mark(span, scroll) {
    this.#flag(MARKED, span ? [span] : []);
    if (!span || !scroll) return;
    const top = this.#rows.findLastIndex((row) => row.start <= span[0]) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_HEIGHT)
      this.scroller.scrollTop = top - 2 * ROW_HEIGHT;
    this.#draw();
  }

  /** The span that the user has selected, which is empty for a click; null if it isn't in the text. */
  selection() {
    const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
    const ends = [this.#offsetOf(anchorNode, anchorOffset), this.#offsetOf(focusNode, focusOffset)];
    return ends.includes(null) ? null : ends.sort((a, b) => a - b);
  }

  #offsetOf(node, offset) {
    const row = (node?.closest ? node : node?.parentElement)?.closest("[data-start]");
    if (!row) return null;
    const before = new Range();
    before.setStart(row, 0);
    before.setEnd(node, offset);
    return Number(row.dataset.start) + before.toString().length;
  }

  #flag(bit, spans) {
    const styles = this.#styles;
    for (let at = 0; at < styles.length; at++) styles[at] &= ~bit;
    for (const [start, end] of spans) for (let at = start; at < end; at++) styles[at] |= bit;
    this.#redraw();
  }

  #layOut() {
    if (!this.scroller.clientWidth) return;
    const ruler = new OffscreenCanvas(1, 1).getContext("2d");
    ruler.font = getComputedStyle(this.sheet).font;
    const columns = Math.max(20, Math.floor((this.scroller.clientWidth - GUTTER) / ruler.measureText("0").width));
    if (columns === this.#columns) return this.#draw();
    this.#columns = columns;
    this.#rows = wrap(this.#text, columns);
    this.sheet.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#redraw();
  }

  #redraw() {
    this.#drawn.clear();
    this.sheet.replaceChildren();
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#rows.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const { anchorNode } = getSelection();
    for (const [n, row] of this.#drawn) {
      if ((n >= first && n < end) || row.contains(anchorNode)) continue;
      row.remove();
      this.#drawn.delete(n);
    }
    for (let n = first; n < end; n++) {
      if (this.#drawn.has(n)) continue;
      const row = this.#row(n);
      const later = [...this.sheet.children].find((each) => Number(each.dataset.start) > this.#rows[n].start);
      this.#drawn.set(n, this.sheet.insertBefore(row, later ?? null));
    }
  }

  #row(n) {
    const { start, end, line } = this.#rows[n];
    const row = h("div", { "data-start": start, "data-line": line });
    row.style.top = `${n * ROW_HEIGHT}px`;
    for (let from = start, to = start; from < end; from = to) {
      const style = this.#styles[from];
      while (to < end && this.#styles[to] === style) to++;
      const names = `${SYNTAX[style & 3]} ${style & FOUND ? "found" : ""}`;
      row.append(h(style & MARKED ? "mark" : "span", { class: names }, this.#text.slice(from, to)));
    }
    return row;
  }
}
