"""Finds the control that brings more rows of a list, among those that are safe to press."""

import re

from turbohtml import Element

from wiccap_scrapy.analysis.safe_links import address_to_open
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.pager import captions_of, is_switched_off, points_next
from wiccap_scrapy.page.pager_ownership import WIDGET_NAME, is_named
from wiccap_scrapy.page.scopes import WholePage

_SAYS_MORE = re.compile(
    r"\W*(?:(?:load|show|view|see) (?:\d+ )?(?:more|next|older)|more|mehr|weitere|(?:voir|afficher|charger) plus"
    r"|(?:ver|cargar|mostrar|carregar) (?:más|mais)|(?:carica|mostra) altr[io]|(?:laad|toon) meer|meer|visa fler"
    r"|(?:pokaż|załaduj) więcej|(?:показать|загрузить) ещ[её]|加载更多|查看更多|もっと見る|더 ?보기)"
    r"(?P<what>(?: \w+){0,2})[\W\d]*(?:of [\d,]+|left|remaining)?\W*",
    re.IGNORECASE,
)
_NOT_ROWS = re.compile(r"filter|option|info|detail|about|action|setting|brand|categor|colou?r|size", re.IGNORECASE)
_CONTROLS = "button, a, [role=button], input[type=button]"
_ELSEWHERE = "header, aside, dialog, [role=dialog], [role=menu], [aria-haspopup], [aria-expanded]"
_CURRENT = ("[aria-current=page]", "li:has(> [aria-current=page])", ".current", ".active", ".selected")
_MOST_TWINS = 2  # A pager may stand above and below its list. More such controls belong to the rows.


def paging_controls(page: Page) -> list[str]:
    """Returns selectors for a "more" button and for a "next" control, as far as the page has them."""
    safe = [control for control in page.root.select(_CONTROLS) if _is_safe(page, control)]
    more = [control for control in safe if _says_more(control)]
    onward = [control for control in safe if control not in more and points_next(control, _caption(control))]
    turning = _selector(page, _last_of_its_kind(onward)) or _following_number(page, safe)
    return [css for css in (_selector(page, _last_of_its_kind(more)), turning) if css]


def more_caption(page: Page) -> str | None:
    """Returns the words of a "more" button that belongs to no single row, if the page has one."""
    more = [control for control in page.root.select(_CONTROLS) if _says_more(control) and _is_safe(page, control)]
    return next(map(_caption, _last_of_its_kind(more)), None)


def scripted_caption(page: Page) -> str | None:
    """Returns the words of a paging control that has no address, and so works only by script."""
    controls = (page.root.select(css)[-1] for css in (paging_controls(page) if page.kind == "html" else ()))
    return next(map(_caption, filter(_has_no_address, controls)), None)


def selector_for_control(page: Page, control: Element) -> str | None:
    """Returns a selector that a browser can run for a paging control, and that should find it on later pages too."""
    twins = [each for each in page.root.select(control.tag) if each != control and _caption(each) == _caption(control)]
    twins = [*twins, control] if len(twins) < _MOST_TWINS else [control]
    return _following_number(page, twins) or _selector(page, twins)


def _following_number(page: Page, safe: list[Element]) -> str | None:
    """Returns a selector for the number after the current page's, in a pager that has only numbers."""
    for current in _CURRENT:
        for step in ("button", "a", "li > button", "li > a"):
            matches = page.root.select(css := f"{current} + {step}")
            if matches and all(match in safe and _caption(match) == "2" for match in matches):
                return css
    return None


def _is_safe(page: Page, control: Element) -> bool:
    """Tells whether pressing it sends no form, and opens at most a harmless page of the site."""
    if is_switched_off(control) or control.closest(_ELSEWHERE) or is_named(control, WIDGET_NAME, 4):
        return False
    if control.tag == "a":
        return _has_no_address(control) or address_to_open(page, control, page) is not None
    form = control.closest("form")
    if form is None:
        return control.attr("form") is None
    # The "Next" of a questionnaire or a checkout stands among fields to fill in.
    return control.attr("type") == "button" and not form.select_one("textarea, input:not([type=hidden], [type=button])")


def _has_no_address(control: Element) -> bool:
    return (control.attr("href") or "#").strip().startswith(("#", "javascript:"))


def _says_more(control: Element) -> bool:
    said = _SAYS_MORE.fullmatch(_caption(control))
    return said is not None and not _NOT_ROWS.search(said["what"])


def _caption(control: Element) -> str:
    return next(captions_of(control), control.attr("value") or "")


def _last_of_its_kind(controls: list[Element]) -> list[Element]:
    """Returns the controls with the likeliest caption: that of the last which is not repeated in every row."""
    # Of two arrows, the double one leads to the last page.
    for control in reversed([each for each in controls if _caption(each) not in ("»", ">>")] or controls):
        twins = [each for each in controls if _caption(each) == _caption(control)]
        if len(twins) <= _MOST_TWINS:
            return twins
    return []


def _selector(page: Page, twins: list[Element]) -> str | None:
    """Returns a selector for these controls alone. One that counts on a position may hit "Previous" on a later page."""
    if not twins:
        return None
    control = twins[-1]
    found = [each.css for each in Selectors(TextIndex(WholePage(page)), "next more").for_element(control)]
    lasting = [css for css in found if not re.search(r"href|:nth-|:first-|:contains|\+", css)]
    named = [css for css in lasting if re.search(r"next|more", css, re.IGNORECASE)]
    # A button that stands alone at first may get a neighbour, but stays the last.
    last = [f"{css}:last-of-type" for css in lasting if ":last-" not in css]
    for css in (*named, *last, *lasting, *(css for css in found if ":contains" not in css)):
        matches = page.root.select(css)
        if control in matches and all(match in twins for match in matches):
            return css
    return None
