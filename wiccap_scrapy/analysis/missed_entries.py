"""Finds entries that stand beside a list's matches and were not matched, such as a lead story."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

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
    counts = Counter(address for each in addresses for address in each)
    kinds = Counter(kind for each in addresses for kind in {_kind(address) for address in each if counts[address] == 1})
    if not kinds or 2 * max(kinds.values()) <= len(matches) or len(matches) < 2:
        return []
    usual = kinds.most_common(1)[0][0]
    holding = {each for match in matches for top in match for each in (top, *top.ancestors)}
    boxes = dict.fromkeys(above for match in matches for above in islice(match[0].ancestors, _LEVELS))
    missed = []
    for element in (each for box in boxes for each in box.select(":scope > *") if each not in holding):
        links = [link for link in _links(element) if _kind(link.attr("href") or "") == usual]
        new = {link.attr("href") for link in links if link.attr("href") not in counts and _is_title(link)}
        if len(new) == 1 and not (is_advert(element) or advert_marks(element)):
            missed.append(element)
    return missed if len(missed) <= _MOST else []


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
