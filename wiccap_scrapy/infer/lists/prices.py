"""Finds the prices in a record, and tells the current one from a former one, a saving or an instalment."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.selectors import hook_of
from wiccap_scrapy.infer.boxes import TEXT, TEXT_SHAPE, Box, group
from wiccap_scrapy.page.looks import UNSHOWN, Look
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.shown import CURRENCY_SIGN, CURRENCY_WORD
from wiccap_scrapy.page.text import text_of

_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BGN|JPY|CNY|INR|SGD|HKD|AED|ZAR|MXN|BRL|Euro"
_CURRENCY = rf"(?:[A-Z]{{0,2}}{CURRENCY_SIGN}|(?<![^\W\d])(?:{_CODES}|{CURRENCY_WORD})(?![^\W\d])\.?)"
_AMOUNT = r"\d(?:[\d.,']|\s(?=[\d.,])){0,14}-?"
PRICE = re.compile(rf"{_CURRENCY}\s?{_AMOUNT}(?:\s?[A-Z]{{3}}\b)?|{_AMOUNT}\s?{_CURRENCY}")
_ASIDE = re.compile(r"(?i)[-−–+] ?\W*$|\b(sav(e|ings?)|off|mo|month|shipping|delivery)\b")
_ASIDE_CLASSES = frozenset({"save", "saving", "savings", "financing", "monthly", "shipping", "ship", "unit", "coupon"})
_MOST_PIECES = 4  # The currency, the units, the point and the cents.
_MOST_WORDS = 30  # Characters beside a price. With more, it is one that a sentence mentions.


class Price(NamedTuple):
    box: Box  # The outermost element that holds it and nothing else, or else the texts that it is in.
    element: Element
    text: str

    @property
    def amount(self) -> str:
        return amount_of(self.text)


def amount_of(price: str) -> str:
    """Returns a price in hundredths, so that `$5` and `5,00 €` are equal."""
    units, *cents = re.split(r"[.,]\s?(?=\d\d?\D*$)", price)
    return re.sub(r"\D", "", units) + re.sub(r"\D", "", "".join(cents)).ljust(2, "0")


def mark_prices(page: Page, boxes: Sequence[Box]) -> tuple[Price | None, Price | None]:
    """Makes each price of a record one text, and returns its current price and its former one.

    A former price gets a key, so that the Aligner never lines it up with another record's current price.
    """
    prices = list(_prices(boxes))
    for box in (price.box for price in prices if price.box.tag != TEXT):
        if box.size > 1:
            box.children = [group(TEXT, box.children)]
            box.children[0].shape = TEXT_SHAPE
        (box.children[0] if box.size > 1 else box.first_text).is_data = True  # Even if all records have this price.
    shown = [price for price in prices if not _look(page, price) & UNSHOWN] or prices
    current, former = _current_and_former(page, [price for price in shown if not _is_aside(price)] or shown)
    if former and former.box.tag != TEXT:
        former.box.key = "former price"
    return current, former


def _current_and_former(page: Page, prices: list[Price]) -> tuple[Price | None, Price | None]:
    struck = [price for price in prices if _look(page, price) & Look.STRUCK]
    others = [price for price in prices if price not in struck]
    if struck and others:
        return _current_and_former(page, others)[0], struck[0]
    distinct = list({price.amount: price for price in reversed(prices)}.values())
    if len(distinct) > 1:
        first_two = sorted(distinct, key=lambda price: price.box.start)[:2]
        cheaper, dearer = sorted(first_two, key=lambda price: int(price.amount))
        if _is_called_former(dearer, cheaper):
            others = [price for price in prices if price.amount != dearer.amount]
            return _current_and_former(page, others)[0], dearer  # A list price may stand before a former one.
    return next(iter(prices), None), None


def _prices(boxes: Sequence[Box]) -> Iterator[Price]:
    """Yields the prices in page order."""
    position = 0
    while position < len(boxes):
        run = _price_at(boxes, position)
        box = boxes[position]
        if run:
            holder = run[0] if len(run) == 1 else group(TEXT, run)
            if holder.element and (match := PRICE.search(text_of(holder.nodes()))):
                yield Price(holder, holder.element, match[0].rstrip(".,"))
        elif box.tag != TEXT:
            yield from _prices(box.children)
        position += len(run) or 1


def _price_at(boxes: Sequence[Box], start: int) -> list[Box]:
    """Returns the siblings that make a price from here on: its pieces, or a text that has it and a few words."""
    first = boxes[start]
    if first.size <= _MOST_PIECES and _is_one_price([first]):
        return [first]
    for end in range(min(start + _MOST_PIECES, len(boxes)), start + 1, -1):
        run = list(boxes[start:end])
        is_small = first.size and run[-1].size and run[-1].end - first.start <= _MOST_PIECES
        if is_small and _is_one_price(run):
            return run
    return [first] if PRICE.search(first.text) and len(PRICE.sub("", first.text)) <= _MOST_WORDS else []


def _is_one_price(boxes: Sequence[Box]) -> bool:
    return bool(PRICE.fullmatch(" ".join(chunk.text for box in boxes for chunk in box.texts)))


def _holders(price: Price) -> list[Element]:
    """Returns the elements from a price's first text up to the parent of its element."""
    node = price.box.first_text.node
    holders = []
    for element in node.ancestors if node else ():
        if isinstance(element, Element):
            holders.append(element)
        if len(holders) > 1 and holders[-2] == price.element:
            break
    return holders


def _look(page: Page, price: Price) -> Look:
    look = Look.USUAL
    for element in _holders(price):
        look |= page.looks.of(element)
    return look


def _words(price: Price) -> set[str]:
    """Returns the words of a price's markup, and those of its text and the one before."""
    names = [f"{element.attr('class') or ''} {hook_of(element)}" for element in _holders(price)]
    texts = [chunk.text for chunk in price.box.page_texts[max(price.box.start - 1, 0) : price.box.end]]
    return {word for name in (*names, *(text for text in texts if len(text) <= _MOST_WORDS)) for word in words_in(name)}


def _is_aside(price: Price) -> bool:
    """Whether it is a saving, an instalment or a charge."""
    before, _, after = text_of(price.element.children).partition(price.text)
    is_worded = len(before + after) <= _MOST_WORDS and not PRICE.search(before + after)
    if is_worded and (_ASIDE.search(before) or _ASIDE.search(after.rstrip("-−–+* "))):
        return True
    return any(_ASIDE_CLASSES.intersection(words_in(each.attr("class") or "")) for each in _holders(price)[:-1])


def _is_called_former(dearer: Price, cheaper: Price) -> bool:
    """Whether words say that one price replaces another. A style sheet then strikes it out."""
    high, low = _words(dearer), _words(cheaper)
    former = {"old", "was", "compare", "compared", "original", "regular", "list", "msrp", "rrp", "before", "previous"}
    is_named = bool(high & former or (low - high) & {"sale", "now", "special", "reduced", "discounted"})
    is_named = is_named or {"non", "sale"} <= high
    return is_named and dearer.element != cheaper.element
