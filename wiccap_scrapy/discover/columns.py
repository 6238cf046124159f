"""The Items of records that are known from their links, for lists that the Aligner cuts differently."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.class_names import echoes
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.discover.selecting import closest_selector
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.labeler import Labeler
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.words import usual_names
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, Node

_MAX_COLUMNS = 16


def values_of(item: Node, scopes: Sequence[Scope]) -> list[list[str]]:
    """Return the Item's values in each scope as text, whatever its As."""
    return list(Scopes(dict(enumerate(scopes))).read(replace(item, convert_to=None), range(len(scopes))))


def columns(records: Sequence[Scope], link_css: str) -> tuple[Node, ...]:
    """Return an Item for each place in the records that holds text or an image, outside the link."""
    found: list[FoundItem] = []
    for item, example in _candidates([TextIndex(record) for record in records], link_css):
        values = {number: tuple(each) for number, each in enumerate(values_of(item, records)) if each}
        texts = {text for each in values.values() for text in each if any(map(str.isalnum, text))}
        is_icon = item.type == "Image" and len(values) > 1
        is_constant = len(texts) == 1 and (is_icon or len(values) > max(2, 0.9 * len(records)))
        if texts and not is_constant and all(values != other.values for other in found):
            found.append(FoundItem(item, values, example, ()))
    return Labeler({}).nodes(found, in_list=True)


def named_columns(records: Sequence[Scope], given: Sequence[Node]) -> Iterator[Node]:
    """Yield an Item for each field that all records mark by a usual name, such as availability, and `given` lacks.

    Inference takes a field with few values, and a class for each, to be a part of the template.
    """
    known = [values_of(item, records) for item in given if item.kind == "Item"]
    for element in _holders(TextIndex(records[0]), ":not(*)"):
        for name, _ in islice(usual_names(element), 1):
            for css in (f".{escape_identifier(each)}" for each in (element.attr("class") or "").split()):
                item = Node("Item", name, (ByPath(css=css),), description="Named after its class")
                values = values_of(item, records)
                is_new = values not in known and all(each.name != name for each in given)
                if is_new and all(values) and len({each[0] for each in values}) > 1 and echoes(css, name):
                    yield item
                    break


def _candidates(indexes: Sequence[TextIndex], link_css: str) -> Iterator[tuple[Node, Element | None]]:
    """Yield an Item for each place, with one of its elements, and last an Item for the records' bare text."""
    places: dict[object, dict[TextIndex, list[Element]]] = defaultdict(dict)
    for index in indexes:
        for element in _holders(index, link_css):
            place: tuple[object, ...] = tuple(
                (signature(each), _cell(each)) for each in (element, *index.ancestors(element))
            )
            place += (element.select_one("[datetime]") is None,)  # A line with a time is another field.
            places[place].setdefault(index, []).append(element)
    for held in islice(places.values(), _MAX_COLUMNS):
        multiple = any(len(elements) > 1 for elements in held.values())
        css = closest_selector({index: held.get(index, []) for index in indexes}, first_only=not multiple).css
        example = next(iter(held.values()))[0]
        item_type = "Image" if example.tag == "img" else None
        yield Node("Item", "", (ByPath(css=css),), type=item_type, multiple=multiple), example
    if indexes[0].root:
        yield Node("Item", "", (ByPath(xpath="text()[normalize-space()]"),)), None


def _holders(index: TextIndex, link_css: str) -> Iterator[Element]:
    """Yield the images, and the outermost elements that have words of their own."""
    parents = {chunk.parent for chunk in index.chunks if any(map(str.isalnum, chunk.data))}
    link = next((element for element in index.elements if element.matches(link_css)), None)
    is_title = link is not None and len([element for element in link.descendants if element in parents]) <= 1
    for element in index.elements:
        above = index.ancestors(element)
        has_words = element in parents and parents.isdisjoint(above) and text_of(element.children)
        if element.tag == "img" or (has_words and not (is_title and link in (element, *above))):
            yield element


def _cell(element: Element) -> int:
    if element.tag not in ("td", "th"):
        return 0
    return sum(isinstance(node, Element) for node in element.previous_siblings)
