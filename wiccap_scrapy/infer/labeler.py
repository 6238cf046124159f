"""The Labeler: names the fields and lists, notes the evidence, and sets types and keys where they are plain."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice

from turbohtml import Element

from wiccap_scrapy.analysis.value_kinds import kind_of
from wiccap_scrapy.engine.values import converter
from wiccap_scrapy.infer.field_names import FieldNames, KnownNames, outer_label
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.words import markup_names, plural, singular, slug, thing_name
from wiccap_scrapy.rule.model import Node
from wiccap_scrapy.rule.tree import free_name


class Labeler:
    """Makes nodes of what was found. Each takes its name from the strongest evidence that it has."""

    def __init__(self, known: KnownNames) -> None:
        self.known = known

    def nodes(self, content: Sequence[FoundItem | FoundList], in_list: bool = False) -> tuple[Node, ...]:
        names = FieldNames([found for found in content if isinstance(found, FoundItem)], self.known, in_list).chosen
        taken = {name.text for name in names.values()}
        longest = max((found.length for found in content if isinstance(found, FoundList)), default=0)
        nodes: list[Node] = []
        for found in content:
            if isinstance(found, FoundList):
                nodes.append(self._list(found, found.length == longest, in_list))
            else:
                name, evidence, _ = names[found]
                node = replace(found.node, name=name, description=f"Named after {evidence}")
                nodes += _typed(node, found, taken, in_list)
        return _unique(_in_sections(nodes))

    def _list(self, found: FoundList, is_main: bool, is_nested: bool) -> Node:
        children = self.nodes(found.content, in_list=True)
        own = _record_name(found, {child.name for child in children}, is_nested)
        label = slug(found.labels[-1]) if found.labels else None
        region = found.segmentation.region
        record = Node(
            "Record",
            own or "record",
            (found.segmentation.record,),
            children,
            repetitive=True,
            siblings=found.segmentation.siblings,
            optional=not found.is_everywhere,
            key=_key(found, children),
        )
        name = label or (plural(own) if own else "records" if is_main else "list")
        return Node("Region", name, (region,) if region else (), (record,))


def _record_name(found: FoundList, fields: set[str], is_nested: bool) -> str | None:
    """Returns what one record is: by a well-known word in its markup or its links, by its fields, or by its classes."""
    if found.element is None:
        return singular(slug(found.labels[-1])) if found.labels else None
    around = [found.element, *(each for each in islice(found.element.ancestors, 2) if isinstance(each, Element))]
    inside = found.element.select(":scope > *")[:1]
    links = [each for each in found.content if isinstance(each, FoundItem) and each.node.type == "Link"]
    urls = max((link.all_values for link in links), key=lambda values: len(set(values)), default=[])
    if fields & {"accepted_answer", "answer"} or _are_questions(found):
        return "question"
    if thing := thing_name([around[0], *inside, *around[1:]], urls):
        return thing
    if {"price", "image"} <= fields:
        return "product"
    if {"title", "date", "url"} <= fields and fields & {"author", "description"}:
        return "article"
    return _name_in_markup(found.element, around[:2], fields, is_nested)


def _name_in_markup(record: Element, around: Sequence[Element], fields: set[str], is_nested: bool) -> str | None:
    names = [name for each in around for name, _ in markup_names(each) if name not in fields]
    names = [name for name in names if is_nested or _is_said_on_page(name, record)]
    names += (name for name in (record.attr("class") or "").split() if name in ("card", "entry", "result"))
    return singular(names[0]) if names else None


def _are_questions(found: FoundList) -> bool:
    first = found.content[0] if found.content else None
    values = first.all_values if isinstance(first, FoundItem) else []
    return 2 * sum(value.endswith("?") for value in values) > len(values)


def _is_said_on_page(name: str, element: Element) -> bool:
    """Whether the page's headings or links use a word of its markup, which is then no jargon of its programmers."""
    words = " ".join(each.text for each in (element.closest("html") or element).select("title, h1, h2, h3, a"))
    return bool(re.search(rf"(?i)\b{re.escape(singular(name).replace('_', ' '))}s?\b", words))


def _typed(node: Node, found: FoundItem, taken: set[str], in_list: bool) -> list[Node]:
    """Returns an Item with the type that all of its samples convert to and, if that loses something, its text too."""
    is_code = bool(re.search(r"(^|_)(text|sku|id|code|zip|postcode|gtin|mpn|isbn)$", node.name))
    kind = None if node.type or is_code or found.is_typed else kind_of(found.all_values)
    if kind is None or kind.convert_to is None:
        return [node]
    is_further_price = kind.name == "price" and node.name != "price" and "price" in taken
    if is_further_price and node.name != "old_price" and (found.labels or in_list):
        return [node]  # A table of prices would have each of them twice.
    convert = converter(kind.convert_to, kind.locale, None)
    try:
        for value in found.all_values:
            convert(value)
    except ValueError:
        return [node]
    typed = replace(node, convert_to=kind.convert_to, locale=kind.locale)
    # A number has no currency, and a date none of its wording, so the text is kept beside it.
    is_plain = found.source and "price" not in node.name
    if kind.is_lossless or is_plain or _is_garbled(found) or f"{node.name}_text" in taken:
        return [typed]
    return [typed, replace(node, name=f"{node.name}_text")]


def _is_garbled(found: FoundItem) -> bool:
    """Whether a price's text misleads, as that of `$19<sup>99</sup>` is $1999."""
    is_raised = found.element is not None and found.element.select_one("sup") is not None
    return is_raised and not all(re.search(r"[.,]\d\d\b", value) for value in found.all_values)


def _key(found: FoundList, children: Sequence[Node]) -> tuple[str, ...]:
    """The name of a link, or else a text, that every record has and no two share."""
    items = [item for item in found.content if isinstance(item, FoundItem) and not item.node.multiple]
    count = max((len(item.values) for item in items), default=0)
    for item in sorted(items, key=lambda item: item.node.type != "Link"):
        if len(item.values) == count > 1 and _identifies_records(item):
            names = [child.name for child in children if (child.steps, child.type) == (item.node.steps, item.node.type)]
            return tuple(names[:1])
    return ()


def _identifies_records(item: FoundItem) -> bool:
    values = [each[0] for each in item.values.values()]
    kind = kind_of(values)
    is_rank = all(re.fullmatch(r"\W*\d{1,3}\W*", value) for value in values)
    if is_rank or item.node.type == "Image" or (kind and kind.name in ("price", "date", "percent")):
        return False
    needed = 0.9 if item.node.type == "Link" and len(values) > 20 else 1
    return len(set(values)) >= needed * len(values)


def _in_sections(nodes: list[Node]) -> list[Node]:
    """Makes a Section of the Items that are found under one label, by further labels."""
    grouped: list[Node] = []
    for label, run in groupby(nodes, outer_label):
        members = list(run)
        if label is None:
            grouped += members
        else:
            inner = _unique([replace(node, steps=node.steps[1:]) for node in members])
            optional = all(node.optional for node in members)
            grouped.append(Node("Section", slug(label.label) or "section", (label,), inner, optional=optional))
    return grouped


def _unique(nodes: Sequence[Node]) -> tuple[Node, ...]:
    taken: set[str] = set()
    renamed = {}
    for position, node in sorted(enumerate(nodes), key=lambda entry: entry[1].optional):  # The rare get the numbers.
        name = free_name(node.name, taken)
        taken.add(name)
        renamed[position] = replace(node, name=name)
    return tuple(renamed[position] for position in range(len(nodes)))
