"""The values that a page names itself: in JSON-LD, microdata, meta tags and the state that its scripts embed."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.locators.json_entries import quoted_key
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Data, WholePage, Within
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByJson, ByPath, Locator, Node

Source = Literal["JSON-LD", "microdata", "meta tags", "embedded state"]

_JSON_LD = "script[type='application/ld+json']"
_MAX_LEAVES = 20_000  # Of one script.
_MAX_DEPTH = 14
_PLAIN_NAME = re.compile(r"[\w:./#-]+")  # It needs no escape in a selector's or a JMESPath's quotes.
_VALUE_ATTRIBUTES = {"a": "href", "link": "href", "img": "src", "time": "datetime", "data": "value", "meter": "value"}
# Keys that say no more than "the value of what holds me".
_VAGUE_KEYS = frozenset({"name", "text", "value", "url", "content_url", "item", "amount", "current", "label"})
_USUAL_NAMES = {
    "name": "title",
    "headline": "title",
    "date_published": "date",
    "date_created": "date",
    "date_posted": "date",
    "published_time": "date",
    "date_modified": "updated",
    "modified_time": "updated",
    "rating_value": "rating",
    "keywords": "tags",
    "tag": "tags",
    "article_body": "body",
    "review_body": "body",
    "article_section": "category",
    "thumbnail_url": "image",
    "price_currency": "currency",
    "recipe_ingredient": "ingredients",
    "item_list_element": "items",
    "aggregate_rating": "rating",
    "item_condition": "condition",
}


@dataclass(frozen=True)
class NamedValue:
    """All that a page has under one schema path, such as the names of a Recipe's authors."""

    source: Source
    path: tuple[str, ...]  # The type, if there is one, then the keys: ("Product", "offers", "price"), ("og", "title").
    values: tuple[str, ...]  # As text, in the page's order.
    first: tuple[Locator, ...]  # Finds the first value, from the whole page.
    every: tuple[Locator, ...]  # Finds them all, for a Multiple Item.

    @property
    def name(self) -> str:
        """The name that a person would give it, such as `price` or `author`."""
        keys = self.path if self.source == "embedded state" or len(self.path) == 1 else self.path[1:]
        return usual_name(keys)

    def item(self, multiple: bool = False) -> Node:
        """Returns an Item that reads it."""
        return Node("Item", self.name, self.every if multiple else self.first, multiple=multiple)


class StructuredData:
    """A page's named values. Two pages of one template give equal locators for the same path."""

    def __init__(self, page: Page, index: TextIndex | None = None) -> None:
        self.page = page
        self._index = index

    @cached_property
    def declared(self) -> list[NamedValue]:
        """What the page says in a shared vocabulary: JSON-LD, then microdata, then meta tags."""
        if self.page.kind != "html":
            return []
        return _gathered([*_json_ld(self.page), *_microdata(self.page), *_meta_tags(self.page)])

    @cached_property
    def state(self) -> list[NamedValue]:
        """What its other scripts hold. It costs more to read, and keys that are ids don't last to the next page."""
        return _gathered(_state(self.page)) if self.page.kind == "html" else []

    def naming(self, text: str, with_state: bool = False) -> list[NamedValue]:
        """Returns those that have this text among their values."""
        found = self._declared_by_text.get(compact(text), [])
        return found + self._state_by_text.get(compact(text), []) if with_state else found

    def shown_at(self, text: str) -> list[Element]:
        """Returns the innermost elements of the body whose whole text is this value."""
        index = self.index
        found = []
        for start, end in index.occurrences(text):
            first, last = index.chunk_at(start), index.chunk_at(end - 1)
            if index.starts[first] == start and index.starts[last + 1] == end:
                round_last = set(index.ancestors(index.chunks[last]))
                element = next((each for each in index.ancestors(index.chunks[first]) if each in round_last), None)
                if element and element.tag != "title" and compact(text_of(element.children)) == compact(text):
                    found.append(element)
        return found

    @property
    def index(self) -> TextIndex:
        if self._index is None:
            self._index = TextIndex(WholePage(self.page))
        return self._index

    @cached_property
    def _declared_by_text(self) -> dict[str, list[NamedValue]]:
        return _by_text(self.declared)

    @cached_property
    def _state_by_text(self) -> dict[str, list[NamedValue]]:
        return _by_text(self.state)


def usual_name(keys: Iterable[str]) -> str:
    """Returns the name that a person would give the value under these keys: an author's `name` is `author`."""
    names = [name for key in keys if (name := "_".join(words_in(key)) or key.casefold())] or ["value"]
    if len(names) > 2 and names[-2] == "item_list_element":  # A section of a recipe's steps, say.
        del names[-2]
    while len(names) > 1 and names[-1] in _VAGUE_KEYS and names[-2] not in ("item_list_element", "main_entity"):
        names.pop()
    return _USUAL_NAMES.get(names[-1], names[-1].removeprefix("recipe_"))


class _Leaf(NamedTuple):
    source: Source
    path: tuple[str, ...]
    first: tuple[Locator, ...]
    every: tuple[Locator, ...]
    text: str


def _gathered(leaves: Iterable[_Leaf]) -> list[NamedValue]:
    texts = defaultdict(list)
    for source, path, first, every, text in leaves:
        if text:
            texts[source, path, first, every].append(text)
    return [NamedValue(source, path, tuple(each), first, every) for (source, path, first, every), each in texts.items()]


def _by_text(named: list[NamedValue]) -> dict[str, list[NamedValue]]:
    by_text = defaultdict(list)
    for each in named:
        for text in set(map(compact, each.values)):
            by_text[text].append(each)
    return by_text


def _documents(page: Page, script: Element) -> list[Any]:
    with suppress(PageError):
        return list(documents_in(Within(page, script)))
    return []


def _json_ld(page: Page) -> Iterator[_Leaf]:
    for script in page.root.select(_JSON_LD):
        for document in _documents(page, script):
            things, way = _things(document)
            for thing in things:
                types = thing.get("@type") if isinstance(thing, dict) else None
                kind = types[0] if isinstance(types, list) and types else types
                if isinstance(kind, str) and _PLAIN_NAME.fullmatch(kind):
                    test = f"\"@type\"=='{kind}'" if kind == types else f"contains(to_array(\"@type\"), '{kind}')"
                    path = _path_by_reference(thing, things) or (kind.rpartition("/")[2],)
                    leaves = _json_leaves(page, thing, path, f"{way}[?{test}]")
                    yield from _located(leaves, "JSON-LD", (ByPath(css=_JSON_LD),))
                elif types is None:
                    leaves = _json_leaves(page, thing, ("Thing",), f'{way}[?!"@type"]')
                    yield from _located(leaves, "JSON-LD", (ByPath(css=_JSON_LD),))


def _path_by_reference(thing: dict[str, Any], things: list[Any]) -> tuple[str, ...] | None:
    """Returns the path of the author that a work gives only by its @id, if this is it and the only one of its type."""
    alike = [each for each in things if isinstance(each, dict) and each.get("@type") == thing["@type"]]
    if thing["@type"] != "Person" or "@id" not in thing or len(alike) > 1:
        return None
    reference = [{"@id": thing["@id"]}]
    works = [each for each in things if isinstance(each, dict) and _listed(each.get("author")) == reference]
    kinds = [each["@type"] for each in works if isinstance(each.get("@type"), str) and "Page" not in each["@type"]]
    return (kinds[-1], "author") if kinds else None


def _things(document: Any) -> tuple[list[Any], str]:
    """Returns the things at the top of a JSON-LD document, and a JMESPath that finds them in any usual wrapping."""
    tops = _listed(document)
    things = [thing for top in tops if isinstance(top, dict) for thing in _listed(top.get("@graph") or top)]
    is_usual = things == tops or (isinstance(document, dict) and isinstance(document.get("@graph"), list))
    return things, '("@graph" || [@][])' if is_usual else '(map(&("@graph" || @), [@][])[])'


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _state(page: Page) -> Iterator[_Leaf]:
    for script in page.root.select(f"script:not([src], {_JSON_LD})"):
        name = script.attr("id") or ""
        before = (ByPath(css=f"script#{name}"),) if re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", name) else ()
        for document in _documents(page, script):
            yield from _located(_json_leaves(page, document, (), "[@][]"), "embedded state", before)


def _json_leaves(page: Page, top: Any, path: tuple[str, ...], way: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Yields each value's path, JMESPath and text. Every step flattens, so one thing reads like a list of them."""
    pending = deque((path, way, each) for each in _listed(top) if isinstance(each, dict))
    while pending:
        path, way, value = pending.popleft()
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            yield path, way, Data(page, value).text()
        elif isinstance(value, dict) and len(path) < _MAX_DEPTH:
            name = value.get("name")
            if value.get("@type") == "PropertyValue" and isinstance(name, str) and not re.search(r"['\\]", name):
                inner = [((*path, name), f"{way} | [?name=='{name}'].value[]", value.get("value"))]
            else:
                keys = (key for key in value if not key.startswith("@"))
                inner = [((*path, key), f"{way}.{quoted_key(key)}[]", value[key]) for key in keys]
            pending += (
                (inner_path, inner_way, each) for inner_path, inner_way, held in inner for each in _listed(held)
            )


def _located(
    leaves: Iterator[tuple[tuple[str, ...], str, str]], source: Source, before: tuple[Locator, ...]
) -> Iterator[_Leaf]:
    for path, way, text in islice(leaves, _MAX_LEAVES):
        yield _Leaf(source, path, (*before, ByJson(f"{way} | [0]")), (*before, ByJson(way)), text)


def _microdata(page: Page) -> Iterator[_Leaf]:
    for element in page.root.select("[itemprop]:not([itemscope])"):
        path, selector = _way_to_property(element)
        if not all(map(_PLAIN_NAME.fullmatch, path)):
            continue
        attribute = "content" if "content" in element.attrs else _VALUE_ATTRIBUTES.get(element.tag)
        is_address = re.search("url|image|logo|availability|condition|same", path[-1], re.IGNORECASE)
        if attribute not in element.attrs or (element.tag == "a" and attribute == "href" and not is_address):
            attribute = None
        steps = (ByPath(css=selector, attr=attribute),)
        text = collapse(element.attr(attribute) or "") if attribute else text_of(element.children)
        yield _Leaf("microdata", path, steps, steps, text)


def _way_to_property(element: Element) -> tuple[tuple[str, ...], str]:
    """Returns a microdata property's schema path, and a selector that leaves out its namesakes in inner things."""
    keys = [_first_word(element, "itemprop")]
    kind = "Thing"
    owners: list[str] = []
    for owner in element.ancestors:
        if isinstance(owner, Element) and "itemscope" in owner.attrs:
            if key := _first_word(owner, "itemprop"):
                keys.insert(0, key)
                owners.insert(0, f"[itemprop~='{key}']")
            else:
                stated = _first_word(owner, "itemtype").rpartition("/")[2]
                kind = stated or kind
                owners.insert(0, f"[itemtype*='{stated}']" if stated else "[itemscope]")
                break
    above = " ".join(owners)
    own = f"[itemprop~='{keys[-1]}']"
    return (kind, *keys), f"{above} {own}:not({above} [itemscope] *)" if above else f"{own}:not([itemscope] *)"


def _first_word(element: Element, attribute: str) -> str:
    return next(iter((element.attr(attribute) or "").split()), "")


def _meta_tags(page: Page) -> Iterator[_Leaf]:
    for meta in page.root.select("meta[content]"):
        attribute = "property" if meta.attr("property") else "name"
        name = meta.attr(attribute) or ""
        if _PLAIN_NAME.fullmatch(name):
            steps = (ByPath(css=f"meta[{attribute}='{name}']", attr="content"),)
            path = tuple(re.split("[:.]", name))
            yield _Leaf("meta tags", path, steps, steps, collapse(meta.attr("content") or ""))
