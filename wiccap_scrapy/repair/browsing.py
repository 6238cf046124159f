"""Checks the selectors that a link applies to the page behind it: Expect, WaitFor and the browser's actions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.repair.columns import AlignedScopes, PairedScopes
from wiccap_scrapy.repair.findings import UNCHANGED, Result, gravest
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import Action, Link

_CLICKABLE = "button, a, summary, label, input[type=button], input[type=submit], [role=button], [role=tab], [onclick]"
_SAYS_MORE = re.compile(
    r"(load|show|view|see)\W*(\d+ )?more|\bmore (results|items|products|posts)|^more\W*$|mehr (laden|anzeigen)"
    r"|weitere \w* ?(laden|anzeigen)|(voir|afficher|charger) plus|(ver|cargar|mostrar) m[aá]i?s|meer laden",
    re.IGNORECASE,
)
_LONGEST_CAPTION = 60
_FULL = 0.75  # A page with less of the old one's text has probably not loaded all of its list.


class Moved(NamedTuple):
    """The selector of a node on the page, before and after its repair."""

    old: str
    new: str


def mend_browsing(link: Link, pages: PairedScopes, moves: Sequence[Moved], was_acted: bool) -> tuple[Result, Link]:
    """Returns the verdict, and the link as mended. `was_acted` says that a browser just did all that the link asks."""
    results = [UNCHANGED]
    if link.expect and not all(_matches(link.expect, pages.new)):
        # It is there to tell wrong pages from right ones, so only a person can say which these are.
        results.append(Result.of("unsure", "expect_fails", css=link.expect))
    if link.wait_for and not was_acted and not any(_matches(link.wait_for, pages.new)):
        result, css = _mend_wait(link.wait_for, pages, moves)
        results.append(result)
        link = replace(link, wait_for=css)
    actions = [_mend_action(action, pages, moves, was_acted) for action in link.actions]
    results += [result for result, _ in actions]
    return gravest(results), replace(link, actions=tuple(action for _, action in actions))


def _mend_wait(css: str, pages: PairedScopes, moves: Sequence[Moved]) -> tuple[Result, str]:
    """Waits for what the rule read in the element that it waited for."""
    awaited = {element for found in _matches(css, pages.old) for element in found}
    for old, new in moves:
        elements = (element for found in _matches(old, pages.old) for element in found[:1])
        if any(awaited & {each, *each.ancestors} for each in elements) and _is_plain(new):
            return Result.of("mended", "waits_for_data", old=css, new=new), new
    return Result.of("unsure", "selector_fails", name="WaitFor", css=css), css


def _mend_action(action: Action, pages: PairedScopes, moves: Sequence[Moved], was_acted: bool) -> tuple[Result, Action]:
    css = action.css or ""
    if action.kind == "Click" and was_acted:
        return UNCHANGED, action
    if css and any(_matches(css, pages.new)):
        return UNCHANGED, action
    if action.kind != "Scroll":
        captions = {_caption(element) for found in _matches(css, pages.old) for element in found} - {""}
        if new := _button(pages.new, captions, action.kind == "LoadMore"):
            return Result.of("mended", "same_button", name=action.kind, old=css, new=new), replace(action, css=new)
    elif moved := next((new for old, new in moves if old == css and _is_plain(new)), None):
        return Result.of("mended", "scrolls_to_data", old=css, new=moved), replace(action, css=moved)
    # A button for more goes when the list has ended, so a whole list is the sign that it worked.
    may_be_done = not css or (action.kind == "LoadMore" and not any(_matches(css, pages.old)))
    if not may_be_done:
        return Result.of("unsure", "selector_fails", name=action.kind, css=css), action
    if _size(pages.new) < _FULL * _size(pages.old):
        return Result.of("unsure", "loads_less", name=action.kind), action
    return UNCHANGED if was_acted else Result.of("unsure", "not_acted", name=action.kind), action


def _button(pages: AlignedScopes, captions: set[str], loads_more: bool) -> str | None:
    """Returns a selector for the one button that has an old caption or, failing that, offers more."""
    wanted = {}
    for index in pages.indexes:
        buttons = Css(_CLICKABLE).select(index.tree)
        found = [each for each in buttons if _caption(each) in captions]
        if loads_more and not found:
            found = list(filter(_offers_more, buttons))
        found = [each for each in found if not set(found).intersection(each.ancestors)]
        if len(found) > 1:
            return None
        wanted[index] = found
    fit = fit_selector(wanted, exact=True) if any(wanted.values()) else None
    return fit.css if fit and fit.accuracy == 1 and _is_plain(fit.css) else None


def _words_on(element: Element) -> str:
    return text_of(element.children) or element.attr("aria-label") or element.attr("value") or ""


def _caption(element: Element) -> str:
    return re.sub(r"[\W\d]", "", key_of(_words_on(element)))  # A count of what is left changes.


def _offers_more(element: Element) -> bool:
    words = _words_on(element)
    leads_away = element.tag == "a" and not re.match(r"$|[#?]|javascript:", element.attr("href") or "")
    return len(words) <= _LONGEST_CAPTION and not leads_away and bool(_SAYS_MORE.search(words))


def _matches(css: str, pages: AlignedScopes) -> list[list[Element]]:
    return [Css(css).select(scope.tree()) for scope in pages.scopes]


def _is_plain(css: str) -> bool:
    """Whether a browser can run the selector."""
    try:
        Css(css, for_browser=True)
    except ValueError:
        return False
    return True


def _size(pages: AlignedScopes) -> float:
    return sum(len(index.text) for index in pages.indexes) / len(pages.indexes)
