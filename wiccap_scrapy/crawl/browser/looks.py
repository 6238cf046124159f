"""A rendered page's HTML, with a note of how the browser shows its elements."""

import re

from playwright.async_api import Page
from turbohtml import parse

from wiccap_scrapy.page.looks import Look, browser_note

_MARK = "data-wiccap-look"
# The marks travel as attributes, since a DOM that scripts built may parse into another tree.
_MARKED_CONTENT = """([mark, {HIDDEN, SPOKEN, STRUCK, RAISED, SMALL}]) => {
  const size = element => parseFloat(getComputedStyle(element).fontSize);
  const looks = new Map();
  const add = (element, look) => looks.set(element, looks.get(element) | look);
  for (const element of document.querySelectorAll("body *")) {
    if (!element.firstChild) continue;
    const style = getComputedStyle(element);
    const outer = getComputedStyle(element.parentElement);
    const isInvisible = style.visibility != "visible" && outer.visibility == "visible";
    if (style.display == "none" || style.opacity == "0" || isInvisible) add(element, HIDDEN);
    else if (style.fontSize == "0px" && !element.firstElementChild) add(element, HIDDEN);
    else if (style.position == "absolute" || style.position == "fixed" || style.overflow == "hidden") {
      const box = element.getBoundingClientRect();
      const isClipped = /^rect\\(([01]px,? ?){4}\\)/.test(style.clip) || /^inset\\((50|100)%/.test(style.clipPath);
      const isSpeck = style.overflow != "visible" && Math.min(box.width, box.height) <= 1;
      const isFarOff = Math.min(box.right + scrollX, box.bottom + scrollY) < -500;
      if (element.getClientRects().length && (isClipped || isSpeck || isFarOff)) add(element, SPOKEN);
    }
    if (style.textDecorationLine.includes("line-through")) add(element, STRUCK);
    if (style.verticalAlign == "super") add(element, RAISED);
  }
  const texts = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  for (let text, before; (text = texts.nextNode()); ) {
    const element = text.parentElement;
    if (!/\\d/.test(text.data) || looks.get(element) & (HIDDEN | SPOKEN)) continue;
    if (before && /^\\W*\\d\\d\\D*$/.test(text.data)) {
      const hasPoint = /^"[.,]"$/.test(getComputedStyle(element, "::before").content)
        || /^"[.,]"$/.test(getComputedStyle(before, "::after").content);
      if (hasPoint || size(element) < 0.85 * size(before)) add(element, SMALL);
    }
    before = element;
  }
  for (const [element, look] of looks) element.setAttribute(mark, look);
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const content = doctype + document.documentElement.outerHTML;
  for (const element of looks.keys()) element.removeAttribute(mark);
  return content;
}"""


async def content_with_looks(page: Page) -> str:
    """Returns what page.content() would, followed by the comment that holds the looks."""
    marked = await page.evaluate(_MARKED_CONTENT, [_MARK, {look.name: look.value for look in Look}])
    marks = (element.attr(_MARK) or "" for element in parse(marked).select("*"))
    looks = {position: int(mark) for position, mark in enumerate(marks) if re.fullmatch("[0-9]{1,2}", mark)}
    return re.sub(rf' {_MARK}="\d+"', "", marked) + browser_note(looks)
