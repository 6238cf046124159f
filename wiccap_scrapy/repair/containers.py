"""Finds again the part of a page that a Section, a Region or a single Record is confined to."""

from collections import Counter
from collections.abc import Iterator, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.scopes import Scope, Within
from wiccap_scrapy.repair.lists import records_in
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.rule.model import ByPath, Locator


def narrowed(sides: Sides, old: Sequence[Locator], new: Sequence[Locator]) -> Sides:
    olds, news = _first_in_each(sides.old.scopes, old), _first_in_each(sides.new.scopes, new)
    old_numbers, new_numbers = ({number: place for place, number in enumerate(found)} for found in (olds, news))
    pairs = {old_numbers[a]: new_numbers[b] for a, b in sides.pairs.items() if a in olds and b in news}
    return Sides.of(list(olds.values()), list(news.values()), pairs)


def _first_in_each(scopes: Sequence[Scope], locators: Sequence[Locator]) -> dict[int, Scope]:
    if not locators:
        return dict(enumerate(scopes))
    lists = records_in(scopes, locators, siblings=False, every=False)
    return {number: found[0] for number, found in enumerate(lists) if found}


def containers_like(locators: Sequence[Locator], sides: Sides) -> Iterator[tuple[Locator, ...]]:
    """A selector for the element that has the old part's texts and little else, if all samples agree on one."""
    olds = _first_in_each(sides.old.scopes, locators)
    wanted = {
        new: element
        for old, new in list(sides.pairs.items())[:8]
        if old in olds and (element := _holder(TextIndex(olds[old]), sides.new.surfaces[new]))
    }
    if not wanted:
        return
    number, element = next(iter(wanted.items()))
    for selector in Selectors(sides.new.surfaces[number]).for_element(element)[:60]:
        steps = (ByPath(css=selector.css),)
        found = _first_in_each(sides.new.scopes, steps)
        if all(isinstance(match := found.get(n), Within) and match.node == each for n, each in wanted.items()):
            yield steps
            return


def _holder(old: TextIndex, new: TextIndex) -> Element | None:
    pieces = {piece.strip(":") for piece in old.pieces}
    shared: dict[Element, set[str]] = {}
    sizes = Counter[Element]()
    for chunk, piece in zip(new.chunks, new.pieces, strict=True):
        for element in new.ancestors(chunk):
            sizes[element] += 1
            if piece.strip(":") in pieces:
                shared.setdefault(element, set()).add(piece.strip(":"))
    most = max(map(len, shared.values()), default=0)
    # One text says nothing of where the others have gone.
    whole = [element for element, found in shared.items() if len(found) >= max(0.95 * most, 2, 0.3 * len(pieces))]
    return min(whole, key=sizes.__getitem__, default=None)
