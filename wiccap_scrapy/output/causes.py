"""The likely cause of a miss."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.labels import fold_label
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, ByPattern, Link, Locator, Step

_RENDER = 'Add Render="True" to the link, or read the data in the script with Json.'
_ROW_UNDER_TABLE = re.compile(r"(?<![\w.#-])table(?:[.#][\w-]+|\[[^]]*]|:[\w-]+(?:\([^)]*\))?)*\s*[>/]\s*tr\b")


def likely_cause(steps: Sequence[Step], scope: Scope, matched_elsewhere: bool) -> str:
    """Says why these steps may have found nothing in the scope."""
    locators: list[Locator] = []
    for step in steps:
        if isinstance(step, Link):
            locators += [ByPath(css=step.form.css or "form")] if step.form else step.locators
            break
        locators.append(step)
    for locator in locators:
        found = compile_locators([locator]).find(scope, False)
        if not found:
            if matched_elsewhere:
                return "this one doesn't have it."
            return next(_causes(locator, scope), "nothing like it is in this scope.")
        scope = found[0]
    if any(isinstance(step, Link) for step in steps):
        return "the match has no link in it, or the form has no such button or fields."
    if scope.page.kind == "html" and scope.page.root.select_one("script") and not matched_elsewhere:
        return f"the match is empty. If its value is in an attribute, use Attr. If a script fills it: {_RENDER}"
    return "the match is empty. If its value is in an attribute, use Attr."


def _causes(locator: Locator, scope: Scope) -> Iterator[str]:
    page, whole = scope.page, WholePage(scope.page)
    if page.kind == "json" and not isinstance(locator, ByJson):
        yield "the page is JSON. Use Json."
    if isinstance(locator, ByPath) and locator.attr:
        for match in compile_locators([ByPath(locator.css, locator.xpath)]).find(scope, False):
            yield f"the element has no attribute {locator.attr}. It is {clipped(match.source(), 120)!r}."
    if isinstance(locator, ByPattern) and compile_locators([ByPattern(locator.begin)]).find(scope, False):
        yield "the beginning is there, but no end follows it inside the scope."
    if isinstance(locator, ByJson):
        keys = [str(key) for document in documents_in(scope) if isinstance(document, dict) for key in document]
        yield from _nearest_key(locator.json, keys)
        if keys:
            yield f"the JSON has the keys {', '.join(list(dict.fromkeys(keys))[:20])}."
    if not isinstance(scope, WholePage) and compile_locators([locator]).find(whole, False):
        yield "it is on the page, but not below its parent. The parent's own element is :scope."
    if page.kind == "html":
        yield from _causes_in_html(locator, page)


def _nearest_key(path: str, keys: list[str]) -> Iterator[str]:
    """Names the key nearest to a path's first, if there are too many to list, as in a page's embedded state."""
    first = re.match(r"\w+", path)
    if first and first[0] not in keys and len(set(keys)) > 20:
        yield from _nearest(first[0], keys, "key")


def _causes_in_html(locator: Locator, page: Page) -> Iterator[str]:
    text, scripts = WholePage(page).text(), page.root.select("script")
    if _skips_tbody(locator) and page.root.select_one("tbody"):
        yield "a browser puts a tbody between a table and its rows. Write 'table tr', or in XPath 'table//tr'."
    yield from _absent_names(locator, page, [script.text for script in scripts])
    if scripts and len(text) < 200:
        yield f"the page has scripts and almost no text, so they likely produce its content. {_RENDER}"
    if len(text) < 1000 and page.root.select_one("input[type=password]"):
        yield "this looks like a login page. Add a <Login>."
    for frame in page.root.select("iframe[src], frame[src]")[:1]:
        yield f'it may be inside a frame. Reach that with Follow="{frame.tag}".'


def _skips_tbody(locator: Locator) -> bool:
    """Whether a selector takes rows for the children of their table, as they may be in parsel."""
    return isinstance(locator, ByPath) and bool(_ROW_UNDER_TABLE.search(locator.css or locator.xpath or ""))


def _absent_names(locator: Locator, page: Page, scripts: list[str]) -> Iterator[str]:
    """The causes that lie in a label, class or id that the locator names and the page lacks."""
    names = re.findall(r"[.#]([\w-]+)", locator.css or "") if isinstance(locator, ByPath) else []
    marked = page.root.select("[class], [id]")
    present = {name for element in marked for name in f"{element.attr('class')} {element.attr('id')}".split()}
    absent = [locator.label] if isinstance(locator, ByLabel) else [name for name in names if name not in present]
    for name in absent:
        if any(name in script for script in scripts):
            yield f"{name!r} occurs only in a script, which likely produces this content. {_RENDER}"
    if isinstance(locator, ByLabel):
        yield from _nearest(fold_label(locator.label), map(fold_label, page.root.stripped_strings), "label")
    else:
        for name in absent:
            yield from _nearest(name, present, "class or id")


def _nearest(name: str, options: Iterable[str], what: str) -> Iterator[str]:
    for nearest in get_close_matches(name, {option for option in options if len(option) < 80}, n=1, cutoff=0.7):
        yield f"there is no {what} {name!r}. The nearest is {nearest!r}."
