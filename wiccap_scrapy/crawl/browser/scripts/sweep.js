// Scrolls through a virtual list from its top, and keeps each row as it passes.

const SHORT_WAIT = 1500, DOUBT_WAIT = 2000, GAP_WAIT = 3000, LONG_WAIT = 10000;  // Milliseconds.
const MAX_IDLE_DOUBTS = 2;

const distance = (row, old) => Math.abs(row.top - old.top) + Math.abs(row.left - old.left);
const partsOf = element => element.querySelectorAll("*").length;
const frame = () => new Promise(resolve => requestAnimationFrame(resolve));
const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

async function scrollTo(scroller, top) {
  scroller.scrollTo({top, behavior: "instant"});
  await frame();
  await frame();
}

class Sweep {
  kept = [];
  dropsRows = false;
  isDone = false;
  idleDoubts = 0;  // How often rows that looked like placeholders were none.
  hadPlaceholders = false;

  constructor({holder, scroller, rows}) {
    this.scroller = scroller;
    this.shown = rows;
    this.height = median(rows.map(row => row.height));
    this.gap = Math.max(0, median(rows.slice(1).map((row, index) => row.top - rows[index].bottom)));
    this.way = [];
    for (let each = holder; each.parentNode; each = each.parentNode) {
      this.way.push([each, [...each.parentNode.children].indexOf(each)]);
    }
  }

  // A script may replace the element, so it is found again by its place.
  get holder() {
    const near = this.way.findIndex(([element]) => element.isConnected);
    const down = this.way.slice(0, Math.max(near, 0)).reverse();
    return down.reduce((element, [, index]) => element?.children[index], this.way[near]?.[0]) ?? this.way[0][0];
  }

  look() {
    const rows = rowsOf(this.holder, this.scroller);
    const real = rows.filter(row => !row.isBlank);
    const isGone = old => !real.some(row => row.top < old.bottom && old.top < row.bottom);
    if (this.shown.some(old => !old.isBlank && isGone(old))) this.dropsRows = true;
    this.shown = rows;
    return rows;
  }

  // Scrolls into a hole and back, and tells whether rows came or went.
  async probe() {
    const {scroller} = this, {scrollTop} = scroller;
    const hole = holesOf(this.holder, scroller, this.look()).at(-1);
    if (!hole) return false;
    const fillsHole = row => !row.isBlank && row.top >= hole.top - 1 && row.bottom <= hole.bottom + 1;
    const hasChanged = () => this.look().some(fillsHole) || this.dropsRows;
    await scrollTo(scroller, hole.top);
    const end = Date.now() + SHORT_WAIT;
    while (!hasChanged() && Date.now() < end) await pause(50);
    const isVirtual = hasChanged();
    await scrollTo(scroller, scrollTop);
    return isVirtual;
  }

  async start(growth) {
    this.limit = this.scroller.scrollHeight * growth;
    const rows = this.look();
    await scrollTo(this.scroller, rows.length ? roomOf(this.holder, this.scroller, rows).top : 0);
    this.since = Date.now();
  }

  // Keeps the rows that have come, and scrolls on. Returns how the sweep has ended, or null if it goes on.
  async step(wasLoading) {
    if (wasLoading) this.since = Date.now();
    const rows = this.look().filter(row => !(row.isSticky && this.kept.some(old => old.key == row.key)));
    const joint = this.join(rows);
    let ending = null;
    if (!joint) ending = this.stall(true);
    else {
      const {fresh, hole, blanks, isLast} = this.runFrom(rows, joint);
      // At the end, a list may have one standing notice, and much padding.
      const lacksRows = isLast
        ? blanks > 1 || hole > this.scroller.clientHeight
        : blanks > 0 || hole > 1.5 * this.height + this.gap;
      if (joint.count + fresh.length > this.kept.length) {
        if (!this.doubts(fresh, joint.count)) this.keep(fresh, joint.count);
      } else if (lacksRows) {
        ending = this.stall(true);
      } else if (isLast) {
        ending = this.stall(false, blanks || hole ? GAP_WAIT : SHORT_WAIT);
        if (ending) this.keep(fresh, joint.count);  // The last row may have changed.
      } else if (Date.now() - this.since > GAP_WAIT) this.gap = hole;  // It is a margin.
    }
    const last = this.kept.at(-1);
    if (last?.top > this.limit) ending ??= "limit";
    if (last) await scrollTo(this.scroller, last.bottom - this.scroller.clientHeight / 4);
    if (Date.now() - this.since > 100) await pause(40);
    this.isDone = Boolean(ending);
    return ending;
  }

  stall(lacksRows, patience = this.dropsRows ? LONG_WAIT : SHORT_WAIT) {
    if (Date.now() - this.since < patience) return null;
    return lacksRows ? "hole" : "end";
  }

  // Returns how many kept rows stay, and where among these rows the list goes on from them.
  join(rows) {
    const {kept, scroller} = this;
    if (!rows.length) return null;
    if (!kept.length) {
      const hole = rows[0].top - roomOf(this.holder, scroller, rows).top;
      const patience = hole > scroller.clientHeight ? Infinity : hole > this.height ? GAP_WAIT : 0;
      return Date.now() - this.since >= patience ? {count: 0, from: 0, edge: rows[0].top} : null;
    }
    const after = (row, count) => ({count, from: rows.indexOf(row) + 1, edge: row.bottom});
    // The last row may be a notice that moves down as rows come, so the one before it is tried first.
    for (const count of [kept.length - 1, kept.length].filter(Boolean)) {
      const old = kept[count - 1];
      const [twin] = rows.filter(row => row.key == old.key).sort((a, b) => distance(a, old) - distance(b, old));
      const isInSight = old.bottom > scroller.scrollTop;  // If so it is there, though measuring may have moved it.
      if (twin && (isInSight || distance(twin, old) < old.height / 2)) return after(twin, count);
    }
    const last = kept.at(-1);
    const changed = rows.find(row => distance(row, last) < 2);
    return changed ? {count: kept.length - 1, from: rows.indexOf(changed), edge: changed.top} : null;
  }

  // Returns the rows up to the first that is missing, and what lies there.
  runFrom(rows, {from, edge}) {
    const fresh = [];
    const holeTo = top => (top - edge > this.gap + 0.6 * this.height ? top - edge : 0);
    for (const row of rows.slice(from)) {
      if (row.isBlank || holeTo(row.top)) break;
      fresh.push(row);
      edge = Math.max(edge, row.bottom);
    }
    const rest = rows.slice(from + fresh.length);
    const next = rest.find(row => !row.isBlank);
    const blanks = new Set(rest.slice(0, next && rest.indexOf(next)).map(row => Math.round(row.top))).size;
    const hole = holeTo(next ? next.top : roomOf(this.holder, this.scroller, rows).bottom);
    return {fresh, blanks, hole, isLast: !next};
  }

  // Whether to wait, as rows that repeat a text or lack parts may be placeholders, or not yet refilled.
  doubts(fresh, count) {
    const earlier = this.kept.slice(Math.max(0, count - 500), count);
    const parts = Math.min(...earlier.map(row => row.parts));
    const contents = new Set(earlier.map(row => row.content));
    const doubted = [];
    for (const row of fresh) {
      if (contents.has(row.content) || partsOf(row.element) < parts) doubted.push(row);
      contents.add(row.content);
    }
    const hasChanged = old => fresh.some(row => distance(row, old) < 1 && row.content != old.content);
    if (this.doubted?.some(hasChanged)) {
      this.hadPlaceholders = true;
      this.since = Date.now();
    }
    this.doubted = doubted;
    if (!doubted.length || (this.idleDoubts >= MAX_IDLE_DOUBTS && !this.hadPlaceholders)) return false;
    if (Date.now() - this.since < DOUBT_WAIT) return true;
    this.idleDoubts++;
    return false;
  }

  keep(fresh, count) {
    const copy = ({element, ...row}) => ({...row, markup: markupOf(element), parts: partsOf(element)});
    this.kept.splice(count, Infinity, ...fresh.map(copy));
    this.doubted = null;
    this.since = Date.now();
  }
}
