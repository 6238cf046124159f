// What Python calls, with what is known of the page's lists. A sweep goes by its place in `sweeps`.

let sweeps = [], feed = null;

// A Scroll may name the rows, and a virtual list drops those. What was round the row then stands for it.
const lineages = new WeakMap();
const lineageOf = element => (element ? [element, ...lineageOf(element.parentElement)] : []);
const standIn = target => lineages.get(target)?.find(element => element.isConnected) ?? target;

function findSweeps() {
  for (const layout of listsWithHoles()) {
    const covers = ({holder, dropsRows}) => (dropsRows ? areNested : contains)(holder, layout.holder);
    const isKnown = sweep => sweep.scroller == layout.scroller && covers(sweep);
    if (!sweeps.some(isKnown)) sweeps.push(new Sweep(layout));
  }
  return sweeps.flatMap((sweep, number) => (sweep.isDone ? [] : [number]));
}

const isWhole = sweep => sweep.isDone && sweep.dropsRows && sweep.kept.length > 0;
const areNested = (one, other) => contains(one, other) || contains(other, one);
const joined = rows => rows.map(row => row.markup).join("");
const hasSwept = () => sweeps.some(sweep => isWhole(sweep) && areNested(sweep.holder, feed.holder));

return {
  size,
  findSweeps,
  forget: () => void ([sweeps, feed] = [[], null]),
  probe: number => sweeps[number].probe(),
  startSweep: (number, growth) => sweeps[number].start(growth),
  stepSweep: (number, wasLoading) => sweeps[number].step(wasLoading),
  outcomeOfSweep: number => [sweeps[number].dropsRows, sweeps[number].kept.length],
  isSweptBy: (number, target) => areNested(standIn(target), sweeps[number].holder),

  // Notes what the page's main list now holds, and returns a number that grows when a list does.
  progress(target) {
    if (target && !lineages.has(target)) lineages.set(target, lineageOf(target));
    if (target && !feed) {
      const bulk = layout => layout.rows.length * layout.span;
      const [main] = [...layoutsIn(target)].sort((a, b) => bulk(b) - bulk(a));
      feed = main && new Feed(main.holder);
    }
    for (const sweep of sweeps) sweep.look();
    const virtual = sweeps.filter(sweep => sweep.dropsRows);
    if (!virtual.some(sweep => sweep.holder == feed?.holder)) feed?.look();
    const scrollers = new Set(virtual.map(sweep => sweep.scroller));
    return [...scrollers].reduce((sum, each) => sum + each.scrollHeight, feed?.dropped.length ?? 0);
  },

  outcomeOfFeed: () => (feed && !hasSwept() ? [feed.dropped.length, feed.hasGap] : [0, false]),

  // Returns the page with all the rows that were kept, and with none in the list that `emptied` names.
  content(emptied) {
    const replacements = sweeps.filter(isWhole).map(sweep => [sweep.holder, () => joined(sweep.kept)]);
    if (feed?.dropped.length && !hasSwept()) {
      replacements.push([feed.holder, rows => joined(feed.dropped) + rows]);
    }
    return documentMarkup(emptied == null ? replacements : [[sweeps[emptied].holder, () => ""]]);
  },
};
