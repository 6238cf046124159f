"""Matches the values of a JSON object with the texts that a page makes of them, such as 1999 with $19.99."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.analysis.value_kinds import is_price, kind_of
from wiccap_scrapy.engine.values import converter
from wiccap_scrapy.locators.json_entries import JsonEntry, json_entries
from wiccap_scrapy.page.markup import is_html
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.page.text import text_of_markup
from wiccap_scrapy.rule.model import ByJson, Node

_NUMERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_COUNT = re.compile(r"\W*\d[\d.,' ]*(\D{0,20}| ?(/|out of) ?(5|10)\D*)|\D{0,12}[$£€¥₹] ?\d[\d.,]*\D{0,12}")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=$|[T ])")
ADDRESS = re.compile(r"(https?:|file:)?/\S+")
_PICTURE = re.compile(r"\.(jpe?g|png|gif|webp|avif|svg)($|\?)", re.IGNORECASE)
_SAMPLED_RECORDS = 5


class Sense(NamedTuple):
    """One thing that a value or a text may mean. They match if they have a sense in common."""

    kind: Literal["text", "number", "cents", "date"]
    meaning: str | float


def is_shown_as(value: Any, text: str) -> bool:
    """Tells whether a text is how a page may show a JSON value."""
    return not senses_of_text(text).isdisjoint(senses_of_value(value))


def senses_of_value(value: Any) -> list[Sense]:
    """Returns the senses of a JSON value, the plainest first. Only a text, a number or a truth value has any."""
    return _senses_of_scalar(str(value)) if isinstance(value, str | int | float) else []


@lru_cache(maxsize=4096)
def _senses_of_scalar(text: str) -> list[Sense]:
    senses = [Sense("text", compact(text_of_markup(text) if is_html(text) else text))]
    if _NUMERAL.fullmatch(text):
        senses.append(Sense("number", float(text)))
        if "." not in text:
            senses.append(Sense("cents", float(text)))
    elif day := _ISO_DAY.match(text):
        senses.append(Sense("date", day[0]))
    return senses


@lru_cache(maxsize=4096)
def senses_of_text(text: str) -> frozenset[Sense]:
    senses = {Sense("text", compact(text))}
    kind = kind_of([text])
    if kind and kind.convert_to == "Date":
        with suppress(ValueError):
            senses.add(Sense("date", converter("Date", kind.locale, None)(text)))
    elif is_price(text) or _COUNT.fullmatch(text):
        has_cents = is_price(text) or re.search(r"[$£€]|[.,]\d\d\b", text)
        for amount in _amounts(re.sub(r" ?(/|out of) ?(5|10)\D*$", "", text)):
            senses.add(Sense("number", amount))
            if has_cents:
                senses.add(Sense("cents", round(amount * 100, 4)))
    return frozenset(senses)


def _amounts(text: str) -> Iterator[float]:
    """Yields the number in a text, or both readings of one such as 1.299."""
    for locale in (None, "en", "de"):
        with suppress(ValueError):
            yield converter("Price", locale, None)(text)
            if locale is None:
                return


def is_row_of_cells(value: Any) -> bool:
    """Tells whether a value is a table's row, as an array of plain values with some text."""
    is_plain = isinstance(value, list) and not any(isinstance(cell, dict | list) for cell in value)
    return is_plain and len(value) > 1 and any(isinstance(cell, str) for cell in value)


def cell_name(place: int) -> str:
    return f"column_{place + 1}"


def leaves_of(record: Scope, every: bool = False) -> list[JsonEntry]:
    """Returns a Record's values. A path into an array leads to its first entry or, with `every`, to all."""
    entries = json_entries(record, ("*",) if every else (0,))
    if isinstance(record, Data) and is_row_of_cells(record.value):
        entries = (JsonEntry((cell_name(place),), f"[{place}]", cell) for place, cell in enumerate(record.value))
    leaves = (each for each in entries if isinstance(each.value, str | int | float) and each.value != "")
    return [leaf._replace(path=leaf.path.replace("[*]", "[]")) for leaf in leaves]


def item_for(leaf: JsonEntry, kind: str = "text", *, multiple: bool = False) -> Node:
    """Returns an unnamed Item that gives a leaf in one of its senses."""
    path = leaf.path
    if kind == "cents":
        # JMESPath can't divide, but it reads 1999e-2.
        in_units = "to_number(join('', [to_string({}), 'e-2']))"
        path = f"map(&{in_units.format('@')}, {path})" if multiple and "[]" in path else in_units.format(path)
    is_text = isinstance(leaf.value, str)
    return Node(
        "Item",
        "",
        (ByJson(path),),
        multiple=multiple,
        convert_to={"number": "Decimal", "date": "Date"}.get(kind) if is_text else None,
        locale="en" if is_text and kind == "number" else None,
        type=_address_type(leaf.value) if is_text else None,
        states_tag_filter=is_text and is_html(leaf.value),
    )


def _address_type(text: str) -> str | None:
    if not ADDRESS.fullmatch(text):
        return None
    return "Image" if _PICTURE.search(text) else "Link"


def address_item(record: Scope, address: str) -> Node | None:
    """Returns an unnamed Item that builds an address from a Record's values, as /products/oak-lamp from its slug."""
    paths = {str(leaf.value): leaf.path for leaf in reversed(leaves_of(record)) if "[" not in leaf.path}
    values = sorted((value for value in paths if value in unquote(address)), key=len, reverse=True)
    host = re.match(r"(\w+:)?//[^/]*|", address)
    if not values or host is None:
        return None
    parts = re.split(rf"(?<![^\W_])({'|'.join(map(re.escape, values))})(?![^\W_])", unquote(address[host.end() :]))
    if len(parts) == 1:
        return None
    if not record.page.url.startswith(f"{host[0]}/"):
        parts[0] = host[0] + parts[0]
    used = [paths[value] for value in parts[1::2]]
    pieces = [f"to_string({paths[part]})" if place % 2 else _literal(part) for place, part in enumerate(parts) if part]
    return Node("Item", "", (ByJson(f"{' && '.join(used)} && join('', [{', '.join(pieces)}])"),), type="Link")


def _literal(text: str) -> str:
    return "`" + json.dumps(text).replace("`", "\\`") + "`" if re.search(r"['\\]", text) else f"'{text}'"


def addresses_of(record: Scope, records: Sequence[Scope]) -> list[str]:
    """Returns the address that the page builds for one of its Records, and those that the Record holds."""
    link = own_link(record.page, records) if record.page.kind == "html" else None
    built = next(read_values(link, [record])) if link else ()
    return [*built, *(leaf.value for leaf in leaves_of(record) if ADDRESS.fullmatch(str(leaf.value)))]


def own_link(page: Page, records: Sequence[Scope]) -> Node | None:
    """Returns an unnamed Item that builds each Record's address as the page's links to some of them are built."""
    hrefs = dict.fromkeys(anchor.attr("href") or "" for anchor in page.root.select("a[href]"))
    linked = set(map(page.absolute, filter(ADDRESS.fullmatch, hrefs)))
    items: dict[Node | None, None] = {}
    for record in records[:_SAMPLED_RECORDS]:
        marks = [str(leaf.value) for leaf in leaves_of(record) if re.search("slug|id|handle|sku", leaf.path, re.I)]
        own = [href for href in hrefs if not set(marks).isdisjoint(re.split(r"[/?=&.]", href))]
        items |= dict.fromkeys(address_item(record, href) for href in own[:_SAMPLED_RECORDS])
    best, most = None, 1
    for item in filter(None, items):
        built = {url for urls in read_values(item, records) for url in urls}
        if 2 * len(built) > len(records) and len(built & linked) > most:
            best, most = item, len(built & linked)
    return best
