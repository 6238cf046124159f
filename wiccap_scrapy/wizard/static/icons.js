// Line icons on a 16 by 16 grid.

const PATHS = {
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "m10.5 3 3 3-3 3m3-3H6a3.5 3.5 0 0 0 0 7h3",
  file: "M3.5 2h6l3 3v9h-9zM9 2v3.5h3.5",
  folder: "M2 3.5h4l1.5 2H14V13H2z",
  save: "M2.5 2.5h9l2 2v9h-11zM5 2.5v3h5v-3M5 13.5V9h6v4.5",
  help: "M1.5 4h13v8h-13zM4 6.5h.1m2.5 0h.1m2.6 0h.1m2.6 0h.1M5 9.5h6",
  play: "M4.5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  pencil: "m3 13 .5-3L11 2.5 13.5 5 6 12.5zM9.5 4 12 6.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  paste: "M5.5 3.5h-2V14h9V3.5h-2M5.5 2h5v3h-5z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  left: "M13 8H3m4-4L3 8l4 4",
  right: "M3 8h10M9 4l4 4-4 4",
  up: "m4 10 4-4 4 4",
  down: "m4 6 4 4 4-4",
  reload: "M13 9a5 5 0 1 1-1.3-4.4L13.5 6.3m0-3.5v3.5H10",
  close: "m4 4 8 8m0-8-8 8",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 3v10",
  code: "M5 4.5 1.5 8 5 11.5m6-7L14.5 8 11 11.5M9 3 7 13",
  download: "M8 2.5v8m-3-3 3 3 3-3M3 13.5h10",
  link: "m6.5 9.5 3-3M7 4.5l1-1a3.1 3.1 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.1 3.1 0 0 1 3.5 8l1-1",
  next: "m3.5 4 4 4-4 4m5-8 4 4-4 4",
  form: "M2 3h12v4H2zM2 10h7M2 13h4m5-1 1.3 1.3 2.2-3",
  bolt: "M9 1.5 3.5 9H8l-1 5.5L12.5 7H8z",
  spark: "M7 3.5 8.4 7.6 12.5 9l-4.1 1.4L7 14.5l-1.4-4.1L1.5 9l4.1-1.4zM12.5 1.5v4m-2-2h4",
  wrench: "M10.8 2.1a3.7 3.7 0 0 0-4 5L2.4 11.5a1.5 1.5 0 0 0 2.1 2.1l4.4-4.4a3.7 3.7 0 0 0 5-4l-2.3 2.2-2.4-.6-.6-2.4z",
  target: "M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M8 1.5v4m0 5v4M1.5 8h4m5 0h4",
  sections: "M3.5 2v10.5H7M3.5 5H7m2.5 0H14m-4.5 7.5H14M3.5 8.7H7m2.5 0H14",
  hide: "M1.5 8C4 3.2 12 3.2 14.5 8 12 12.8 4 12.8 1.5 8M8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M3 13.5l10-11",
  type: "M6.5 2.5l-1.5 11m6-11-1.5 11M3 6h10.5m-11 4H13",
  warning: "M8 2 14.5 13.5h-13zM8 6.5v3m0 2v.1",
  Wiccap: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M2 8h12M8 2c-3.5 3-3.5 9 0 12 3.5-3 3.5-9 0-12",
  Section: "M2 3.5h4l1.5 2H14V13H2z",
  Region: "M2.5 5.5v-3h3m5 0h3v3m0 5v3h-3m-5 0h-3v-3",
  Record: "M2.5 3h11v4h-11zM2.5 9h11v4h-11z",
  Item: "M4 5.5V4h8v1.5M8 4v8m-1.5 0h3",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", `icon ${name}-icon`);
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
