"""Gives one column each to a list's title, price and former price, in however many ways its records mark them up.

The Aligner matches by structure, so it spreads such a field over the variants of a card. Here each record is
searched by itself, and the selectors are fitted afterwards.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.regexes import literal
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.lists.columns import Found, values_of
from wiccap_scrapy.infer.lists.prices import PRICE, Price, amount_of
from wiccap_scrapy.infer.lists.titles import titles_of
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, ByRegex, FirstOf, Locator, Node

_NEARLY_ALL = 0.9
_MOST_VARIANTS = 3
_FITTED_RECORDS = 8
_PRICE_LINE = 100  # Characters.

_Steps = tuple[Locator, ...]


class _Value(NamedTuple):
    element: Element
    text: str


def with_title(content: list[Found], records: Sequence[Instance], scopes: Scopes) -> list[Found]:
    """Returns the columns with one for the records' titles, if nearly all have one."""
    titles = {owner: _Value(element, text_of(element.children)) for owner, element in titles_of(records).items()}
    if min(len(titles), 2 * len({title.text for title in titles.values()})) < _NEARLY_ALL * len(records):
        return content
    if item := _column_of(content, titles):
        item.role = None if _is_named_by_label(item) else "title"
        return _without_pieces(content, item)
    is_in_parts = any(_is_named_part(found, titles) for found in content)
    nested = {value for found in content if isinstance(found, FoundList) for value in values_of(found)}
    if is_in_parts or not nested.isdisjoint(title.text for title in titles.values()):
        return content
    if not (item := _new_column(titles, scopes, {})):
        return content
    item.role = "title"
    return _replaced(content, [found for found in content if _is_piece(found, titles)], [item])


def with_prices(
    content: list[Found], prices: Mapping[int, tuple[Price | None, Price | None]], scopes: Scopes
) -> list[Found]:
    """Returns the columns with one for the current prices and one for the former, in place of all that repeat them."""
    if 2 * [*prices.values()].count((None, None)) > len(prices):
        return content
    items: list[FoundItem] = []
    amounts: dict[int, set[str]] = {owner: set() for owner in prices}
    for place, role in enumerate(("price", "old_price")):
        values = {owner: _Value(each.element, each.text) for owner, pair in prices.items() if (each := pair[place])}
        rivals = {owner: each.amount for owner, pair in prices.items() if (each := pair[1 - place])}
        item = values and (_column_of(content, values) or _new_column(values, scopes, rivals))
        if not item:
            break
        if not (_is_named_by_label(item) and len(item.values) == len(prices)):
            item.role = role
        items.append(item)
        for owner, value in values.items():
            amounts[owner].add(amount_of(value.text))
    if not items:
        return content
    copies = [found for found in content if found not in items and _only_repeats(found, amounts)]
    return _replaced(content, copies, [item for item in items if item not in content])


def _without_pieces(content: list[Found], title: FoundItem) -> list[Found]:
    """Returns the columns without the pieces that words cut from a title, unless it opens with a number or rank."""
    pieces = [found for found in content if isinstance(found, FoundItem) and found.part_of is title]
    is_numbered = all(re.match(r"\W?\d", value) for value in title.all_values)
    if is_numbered or not title.role or not any(piece.words for piece in pieces):
        return content
    return [found for found in content if found not in pieces]


def _is_named_by_label(item: FoundItem) -> bool:
    """Whether a column has a header, or a label close by. One that is further off has an empty value of its own."""
    if not item.labels or item.element is None:
        return False
    parent = item.element.parent
    is_close = isinstance(parent, Element) and item.labels[-1] in text_of(parent.children)
    return is_close or item.element.closest("td, dd") is not None


def _is_named_part(found: Found, titles: Mapping[int, _Value]) -> bool:
    """Whether a column is a part of the headings that has an element of its own, and most of their text."""
    if not isinstance(found, FoundItem) or found.part_of or not _is_piece(found, titles):
        return False
    is_own = found.element is not None and text_of(found.element.children) in found.all_values
    length = sum(len(title.text) for title in titles.values())
    return is_own and len(found.values) >= len(titles) and 2 * sum(map(len, found.all_values)) > length


def _is_piece(found: Found, titles: Mapping[int, _Value]) -> bool:
    if not isinstance(found, FoundItem) or found.node.type or not found.values:
        return False
    holders = {found.element, *(found.element.ancestors if found.element else ())}
    return any(title.element in holders for title in titles.values()) and all(
        owner in titles and compact(values[0]) in compact(titles[owner].text) for owner, values in found.values.items()
    )


def _column_of(content: Sequence[Found], wanted: Mapping[int, _Value]) -> FoundItem | None:
    """Returns the column that has these values already, and few others."""
    for item in content:
        if isinstance(item, FoundItem) and not item.node.multiple and not item.node.type:
            is_whole = all(_is_same(item.values.get(owner, ()), value) for owner, value in wanted.items())
            others = [values[0] for owner, values in item.values.items() if owner not in wanted]
            if is_whole and not any(map(PRICE.search, others)):
                return item
    return None


def _is_same(found: Sequence[str], wanted: _Value) -> bool:
    return list(map(compact, found)) == [compact(wanted.text)]


def _new_column(wanted: Mapping[int, _Value], scopes: Scopes, rivals: Mapping[int, str]) -> FoundItem | None:
    """Returns an Item that tries a locator for each variant in turn. `rivals` are amounts that it must never give."""
    choices: list[_Steps] = []
    left = list(scopes.scopes)
    while len(choices) < _MOST_VARIANTS and any(owner in wanted for owner in left):
        rest = Scopes({owner: scopes.scopes[owner] for owner in left})
        reached = {}
        for steps in _locators(wanted, left, scopes):
            reached[steps] = _reached(steps, wanted, rest, rivals)
            if reached[steps].issuperset(wanted.keys() & left):
                break
        best = max(reached, key=lambda steps: len(reached[steps]), default=None)
        if best is None or not reached[best]:
            break
        choices.append(best)
        left = [owner for owner in left if owner not in reached[best]]
    if sum(owner in wanted for owner in left) > (1 - _NEARLY_ALL) * len(wanted):
        return None
    steps = choices[0] if len(choices) == 1 else (FirstOf(tuple(choices)),)
    node = Node("Item", "", steps, optional=2 * len(wanted) < len(scopes.scopes))
    return scopes.item(node, wanted[min(wanted)].element)


def _reached(steps: _Steps, wanted: Mapping[int, _Value], records: Scopes, rivals: Mapping[int, str]) -> set[int]:
    """Returns the records in which a locator gives the wanted value, or none if it gives a wrong one in any.

    Where it nearly always agrees, a price that it finds instead is more likely right than the one that was wanted.
    """
    right, disputed = set(), set()
    for owner, found in records.item(Node("Item", "", steps), None).values.items():
        if owner in wanted and _is_same(found, wanted[owner]):
            right.add(owner)
        elif PRICE.fullmatch(found[0]) and amount_of(found[0]) != rivals.get(owner):
            disputed.add(owner)
        elif owner in wanted or PRICE.search(found[0]):
            return set()
    is_trusted = len(disputed & wanted.keys()) <= (1 - _NEARLY_ALL) * len(right) and len(disputed) <= len(right)
    return right | disputed if is_trusted else set()


def _locators(wanted: Mapping[int, _Value], owners: list[int], scopes: Scopes) -> Iterator[_Steps]:
    """Yields a locator that is fitted to all these records, and then one for each of their commonest variants."""
    having = [owner for owner in owners if owner in wanted]
    variants = {owner: (signature(wanted[owner].element), _is_cut(wanted[owner])) for owner in having}
    usual = [variant for variant, _ in Counter(variants.values()).most_common(_MOST_VARIANTS)]
    groups = [having, *([owner for owner in having if variants[owner] == variant] for variant in usual if usual[1:])]
    for members, choose in ((having, _inner), *((each, _outer) for each in groups)):
        others = spread([owner for owner in owners if owner not in members], _FITTED_RECORDS)
        elements: dict[int, list[Element]] = {owner: [] for owner in others}
        elements |= {owner: [choose(wanted[owner])] for owner in spread(members, _FITTED_RECORDS)}
        fit = fit_selector({scopes.text_index(owner): elements[owner] for owner in elements}, first_only=True)
        if fit:
            cut = [wanted[owner] for owner in members if _is_cut(wanted[owner])]
            yield (ByPath(css=fit.css), *(ByRegex(_price_regex(value.text)) for value in cut[:1]))


def _outer(value: _Value) -> Element:
    return value.element


def _inner(value: _Value) -> Element:
    """Returns an element inside that has a class and the same text, if any. It may vary less than what wraps it."""
    same = [each for each in value.element.select("[class]") if text_of(each.children) == value.text]
    return same[0] if same else value.element


def _is_cut(value: _Value) -> bool:
    return text_of(value.element.children) != value.text


def _price_regex(price: str) -> str:
    """Returns a regex for the first amount that has this one's currency."""
    before, *_, after = re.split(r"\d", price)
    return rf"({literal(before)}\d(?:[\d.,' ]*\d)?{literal(after)})"


def _only_repeats(found: Found, amounts: Mapping[int, set[str]]) -> bool:
    """Whether a column has nothing but the records' prices, with a few words round them."""
    if isinstance(found, FoundList):
        every = set().union(*amounts.values())
        values = [(every, value) for value in values_of(found)]
    else:
        values = [(amounts[owner], value) for owner, each in found.values.items() for value in each]
    priced = [(own, value) for own, value in values if re.search(r"\d", value) and len(value) <= _PRICE_LINE]
    same = sum(own.issuperset(map(amount_of, PRICE.findall(value) or [value])) for own, value in priced)
    return 3 * len(priced) > 2 * len(values) and same >= _NEARLY_ALL * len(priced)


def _replaced(content: list[Found], old: Sequence[Found], new: Sequence[Found]) -> list[Found]:
    """Returns the columns with new ones at the place of the first old one, or else at the end."""
    place = content.index(old[0]) if old else len(content)
    return [*content[:place], *new, *(found for found in content[place:] if found not in old)]
