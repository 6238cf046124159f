// Finds lists by their layout. A list is an element whose children are rows, and a hole is room that no row fills.

const LOADING_CLASS = /skeleton|placeholder|shimmer|(?<![a-z])loading(?![a-z])/i;
const LOADING_TEXT = new RegExp(LOADING, "i");
const ROW_NUMBERS = ["data-index", "data-item-index", "aria-rowindex", "aria-posinset"];

const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;
const textOf = element => textsIn(element).map(text => text.data).join(" ").replace(/\s+/g, " ").trim();
const contentOf = element => textOf(element) || (element.querySelector("img") ?? element).getAttribute("src") || "";

// Returns the box that scrolls an element's content. It may be the element itself.
function scrollerOf(element) {
  for (let box = element; box && box != document.documentElement; box = parentOf(box)) {
    if (box == document.body && getComputedStyle(document.documentElement).overflowY == "visible") break;
    const overflow = getComputedStyle(box).overflowY;
    if (/auto|scroll/.test(overflow) && box.scrollHeight > box.clientHeight + 1) return box;
    if (overflow == "hidden" && box.clientHeight > 99 && box.scrollHeight > 3 * box.clientHeight) return box;
  }
  return document.scrollingElement;
}

// Returns where an element lies in all that its scroller can show.
function placeOf(element, scroller) {
  if (element == scroller) return {top: 0, bottom: scroller.scrollHeight};
  let box = element.getBoundingClientRect();
  if (!box.height && getComputedStyle(element).display == "contents") {
    const range = new Range();
    range.selectNodeContents(element);
    box = range.getBoundingClientRect();
  }
  const frame = scroller == document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const top = box.top - frame + scroller.scrollTop;
  return {top, bottom: top + box.height, height: box.height, left: box.left};
}

// Returns the rows that are shown, in the order in which a person reads them. A blank is a row that is still to come.
function rowsOf(holder, scroller) {
  const children = [...holder.children].map(element => {
    const style = getComputedStyle(element);
    const content = contentOf(element);
    const isBusy = element.ariaBusy == "true" || LOADING_CLASS.test(element.className);
    return {
      element,
      content,
      key: [content, ...ROW_NUMBERS.map(name => element.getAttribute(name))].join(),
      kind: `${element.localName} ${element.classList[0]}`,
      isBlank: !content || LOADING_TEXT.test(content) || isBusy,
      isBusy,
      isShown: style.visibility == "visible" && style.opacity != "0",
      isSticky: style.position == "sticky",
      isMoved: style.position == "absolute" || style.transform != "none" || style.order != "0",
      ...placeOf(element, scroller),
    };
  });
  const filled = children.filter(row => row.content);
  const kinds = new Set(filled.map(row => row.kind));
  const height = median(filled.map(row => row.height));
  const isRow = row => row.content || row.isBusy || (kinds.has(row.kind) && Math.abs(row.height - height) < 2);
  const rows = children.filter(row => row.isShown && row.height > 1 && row.bottom > 0 && isRow(row));
  if (!rows.some(row => row.isMoved)) return rows.at(-1)?.bottom <= rows[0]?.top ? rows.reverse() : rows;
  return rows.sort((a, b) => (Math.abs(a.top - b.top) < 2 ? a.left - b.left : a.top - b.top));
}

// Returns the room that the rows have, up to the next content, and the greatest length that an inline style gives it.
function roomOf(holder, scroller, rows) {
  const first = Math.min(...rows.map(row => row.top)), last = Math.max(...rows.map(row => row.bottom));
  const own = placeOf(holder, scroller);
  let top = Math.min(own.top, first), bottom = Math.max(own.bottom, last), isOpenAbove = true, isOpenBelow = true;
  const sizers = [holder, ...holder.children];
  for (let inner = holder, level = 0; inner != scroller && parentOf(inner) && level < 3; level++) {
    const outer = parentOf(inner), around = placeOf(outer, scroller);
    const others = [...outer.children].filter(each => each != inner);
    const content = others
      .filter(each => !/sticky|fixed/.test(getComputedStyle(each).position) && contentOf(each))
      .map(each => placeOf(each, scroller))
      .filter(place => place.height);
    const above = content.filter(place => place.top < first), below = content.filter(place => place.bottom > last);
    if (isOpenAbove) top = Math.min(top, Math.max(around.top, ...above.map(place => place.bottom)));
    if (isOpenBelow) bottom = Math.max(bottom, Math.min(around.bottom, ...below.map(place => place.top)));
    isOpenAbove &&= !above.length;
    isOpenBelow &&= !below.length;
    sizers.push(outer, ...others);
    inner = outer;
  }
  const lengths = sizers.flatMap(each => each.getAttribute("style")?.match(/[\d.e+]+(?=px)/g) ?? []).map(Number);
  return {top, bottom, setLength: Math.max(0, ...lengths.filter(Boolean))};
}

// Returns the holes that are as high as a row and reach out of sight, if they look like room kept for rows.
function holesOf(holder, scroller, rows) {
  const room = roomOf(holder, scroller, rows);
  const holes = [];
  let edge = room.top;
  for (const row of [...rows.filter(row => !row.isBlank), {top: room.bottom, bottom: room.bottom}]) {
    holes.push({top: edge, bottom: row.top, height: row.top - edge});
    edge = Math.max(edge, row.bottom);
  }
  const least = 0.9 * median(rows.map(row => row.height));
  const isInSight = hole => hole.top >= scroller.scrollTop && hole.bottom <= scroller.scrollTop + scroller.clientHeight;
  const isKept = hole => room.setLength >= 0.9 * hole.height || hole.height > scroller.clientHeight;
  return holes.filter(hole => hole.height >= least && !isInSight(hole) && isKept(hole));
}

// Returns the elements that have two rows or more.
function* layoutsIn(root) {
  for (const holder of elementsIn(root)) {
    if (holder.childElementCount < 2 || holder.closest("head, svg, select")) continue;
    const scroller = scrollerOf(holder);
    if (scroller.scrollHeight <= scroller.clientHeight) continue;
    const rows = rowsOf(holder, scroller);
    if (rows.length < 2 || rows.length > 20000) continue;
    yield {holder, scroller, rows, span: rows.at(-1).bottom - rows[0].top};
  }
}

function contains(outer, node) {
  while (node && node != outer) node = parentOf(node);
  return Boolean(node);
}

// Returns the lists that may be virtual. A list's last row, and a wrapper round it, border on the same hole.
function listsWithHoles() {
  const found = [...layoutsIn(document.documentElement)]
    .map(layout => ({...layout, holes: holesOf(layout.holder, layout.scroller, layout.rows)}))
    .filter(layout => layout.holes.length);
  const isWrapper = (outer, inner) => outer.span < 1.3 * inner.span && outer.rows.length < inner.rows.length;
  const yieldsTo = (one, other) =>
    (contains(other.holder, one.holder) && !isWrapper(other, one)) ||
    (contains(one.holder, other.holder) && isWrapper(one, other));
  const areRivals = (one, other) => one != other && one.scroller == other.scroller && sharesHole(one, other);
  return found.filter(one => !found.some(other => areRivals(one, other) && yieldsTo(one, other)));
}

function sharesHole(one, other) {
  const overlap = (a, b) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return one.holes.some(hole => other.holes.some(theirs => overlap(hole, theirs) > hole.height / 2));
}
