// Keeps the rows of a feed: a list that drops its oldest rows for good as it loads more.

class Feed {
  dropped = [];
  rows = [];
  hasGap = false;

  constructor(holder) {
    this.holder = holder;
    this.rows = this.read();
  }

  read() {
    const rows = [...this.holder.children].map(element => ({element, content: contentOf(element)}));
    const known = new Map(this.rows.map(row => [row.element, row]));
    const withMarkup = row =>
      known.get(row.element)?.content == row.content ? known.get(row.element) : {...row, markup: markupOf(row.element)};
    return rows.filter(row => !LOADING_TEXT.test(row.content)).map(withMarkup);
  }

  look() {
    const before = this.rows, now = this.read();
    if (!now.length) return;
    const isSame = (old, row) => old.content == row?.content;
    // The last row may be a notice, which the new rows have replaced.
    const goesOnFrom = (old, start) =>
      isSame(old, now[0]) && before.slice(start, -1).every((each, index) => isSame(each, now[index]));
    const hasStayed = row => row.element.isConnected;
    let start = before.findIndex(old => old.element == now[0].element && isSame(old, now[0]));
    if (start < 0) start = before.findIndex(goesOnFrom);
    if (start < 0 && !before.some(hasStayed)) {
      this.hasGap = true;
      start = before.length;
    }
    this.dropped.push(...before.slice(0, Math.max(start, 0)));
    this.rows = now;
  }
}
