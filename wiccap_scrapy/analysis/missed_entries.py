"""Finds entries that stand beside a list's matches and were not matched, such as a lead story."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from turbohtml import Element

from wiccap_scrapy.analysis.adverts import advert_marks, is_advert
from wiccap_scrapy.page.text import text_of

_LEVELS = 3
_MOST = 3  # More are another list.
_TITLE_WORDS = 2
_CHROME = "nav, aside, footer, form, [role=navigation]"


def missed_entries(matches: Sequence[Sequence[Element]]) -> list[Element]:
    """Return the few elements near the matches that link, by a title, to a further page of their kind."""
    addresses = [{link.attr("href") or "" for top in match for link in _links(top)} for match in matches]
    usual, known = _usual_kind(addresses), set().union(*addresses)

    def is_entry(element: Element) -> bool:
        titles = {link.attr("href") or "" for link in _links(element) if _is_title(link)}
        is_one = sum(_kind(address) == usual for address in titles - known) == 1
        return is_one and not (is_advert(element) or advert_marks(element))

    missed = list(filter(is_entry, _beside(matches))) if usual else []
    return missed if len(missed) <= _MOST else []


def _usual_kind(addresses: Sequence[set[str]]) -> object:
    """Return the kind of page of which most entries link to one of their own, if there is such a kind."""
    counts = Counter(chain.from_iterable(addresses))
    kinds = Counter(kind for each in addresses for kind in {_kind(address) for address in each if counts[address] == 1})
    return next((kind for kind, count in kinds.most_common(1) if count > max(len(addresses) / 2, 1)), None)


def _beside(matches: Sequence[Sequence[Element]]) -> list[Element]:
    holding = {each for match in matches for top in match for each in (top, *top.ancestors)}
    boxes = dict.fromkeys(above for match in matches for above in islice(match[0].ancestors, _LEVELS))
    return [each for box in boxes for each in box.select(":scope > *") if each not in holding]


def _links(element: Element) -> list[Element]:
    return [each for each in (element, *element.select("a")) if each.matches("a[href]:not([href^='#'])")]


def _is_title(link: Element) -> bool:
    is_heading = link.closest("h1, h2, h3, h4") or link.select_one("h1, h2, h3, h4")
    return not link.closest(_CHROME) and bool(is_heading or len(text_of(link.children).split()) > _TITLE_WORDS)


def _kind(address: str) -> tuple[object, ...]:
    """Return what the addresses of one page type share: their first folder, their depth and their parameters."""
    path, _, query = address.partition("#")[0].partition("?")
    host, _, rest = re.sub(r"^(?!(\w+:)?//)/?", "/", path).replace("//", "", 1).partition("/")
    folders = rest.strip("/").split("/")[:-1]
    return (
        host,
        re.sub(r"\d+", "9", "".join(folders[:1])),
        len(folders),
        *re.findall(r"(\w+)=", query)[:1],
        bool(rest or query),
    )
