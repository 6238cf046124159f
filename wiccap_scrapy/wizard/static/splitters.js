// Resizes the panes, by drag or by arrow key.

const SMALLEST = 140;

for (const splitter of document.querySelectorAll(".splitter")) {
  const { size } = splitter.dataset;
  const across = size === "dock";
  const pane = size === "left" ? splitter.previousElementSibling : splitter.nextElementSibling;
  const direction = size === "left" ? 1 : -1;
  const measure = (element) => (across ? element.offsetHeight : element.offsetWidth);
  const largest = () => measure(splitter.parentElement) * (across ? 0.8 : 0.4);
  const resize = (pixels) =>
    document.body.style.setProperty(`--${size}`, `${Math.max(SMALLEST, Math.min(pixels, largest()))}px`);

  Object.assign(splitter, { role: "separator", tabIndex: 0, ariaOrientation: across ? "horizontal" : "vertical" });
  new ResizeObserver(() => {
    splitter.ariaValueNow = Math.round((100 * measure(pane)) / measure(splitter.parentElement));
  }).observe(pane);

  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (!splitter.hasPointerCapture(event.pointerId)) return;
    const { left, right, bottom } = pane.getBoundingClientRect();
    resize({ left: event.clientX - left, right: right - event.clientX, dock: bottom - event.clientY }[size]);
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -24, ArrowUp: -24, ArrowRight: 24, ArrowDown: 24 }[event.key];
    if (step) resize(measure(pane) + direction * step);
  });
}
