"""Finds the prices in records, and tells the current one from one that is struck out."""

import re
from collections.abc import Iterator, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.infer.boxes import TEXT, TEXT_SHAPE, Box, group
from wiccap_scrapy.page.looks import Look
from wiccap_scrapy.page.page import Page

_CURRENCY = r"(?:[A-Z]{0,2}[$£€¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł|Kč|Rs)\b\.?)"
_AMOUNT = r"\d(?:[\d.,']|\s(?=[\d.,])){0,14}-?"
PRICE = re.compile(rf"{_CURRENCY}\s?{_AMOUNT}(?:\s?[A-Z]{{3}}\b)?|{_AMOUNT}\s?{_CURRENCY}")
_FORMER = frozenset({"old", "was", "compare", "original", "regular", "list", "msrp", "rrp", "before", "previous"})
_MOST_PIECES = 4  # The currency, the units, the point and the cents.


def mark_prices(page: Page, boxes: Sequence[Box]) -> list[Element]:
    """Makes each price of a record one text, and returns the elements of its former prices.

    A former price gets a key, so that the Aligner never lines it up with another record's current price.
    """
    prices = list(_prices(boxes))
    for box in prices:
        if box.size > 1:
            box.children = [group(TEXT, box.children)]
            box.children[0].shape = TEXT_SHAPE
        (box.children[0] if box.size > 1 else box.first_text).is_data = True  # Even if all records have this price.
    former = [box for box in prices if _is_struck(page, box)] or _dearer_of_two(prices)
    if len(former) == len(prices):
        return []
    for box in former:
        box.key = "former price"
    return [box.node for box in former if isinstance(box.node, Element)]


def _prices(boxes: Sequence[Box]) -> Iterator[Box]:
    """Yields the outermost elements that hold one price and nothing else."""
    pending = list(reversed(boxes))
    while pending:
        box = pending.pop()
        if box.tag != TEXT and box.node and 0 < box.size <= _MOST_PIECES and PRICE.fullmatch(_text(box)):
            yield box
        else:
            pending += reversed(box.children)


def _text(box: Box) -> str:
    return " ".join(chunk.text for chunk in box.texts)


def _holders(box: Box) -> list[Element]:
    """Returns the elements from a price's first text up to the parent of its box."""
    node = box.first_text.node
    holders = []
    for element in node.ancestors if node else ():
        if isinstance(element, Element):
            holders.append(element)
        if len(holders) > 1 and holders[-2] == box.node:
            break
    return holders


def _is_struck(page: Page, box: Box) -> bool:
    return any(page.looks.of(element) & Look.STRUCK for element in _holders(box))


def _dearer_of_two(prices: list[Box]) -> list[Box]:
    """Returns the higher of just two prices, if its class calls it a former one. A style sheet strikes it out."""
    by_amount = {int(re.sub(r"[.,]\s?\d\d?(?!\d)|\D", "", _text(box))): box for box in prices}
    if len(by_amount) != 2:
        return []
    dearer = by_amount[max(by_amount)]
    words = {word for element in _holders(dearer) for word in words_in(element.attr("class") or "")}
    return [dearer] if words & _FORMER else []
