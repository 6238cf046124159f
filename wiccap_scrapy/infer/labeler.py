"""The Labeler: names the fields and lists, notes the evidence, and sets types and keys where they are plain."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.analysis.value_kinds import Kind, kind_of
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.words import markup_names, plural, slug
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.rule.model import ByLabel, Node
from wiccap_scrapy.rule.tree import free_name

KnownNames = Mapping[str, tuple[str, str]]  # For a value in compact form: its name, and who calls it so.
_Name = tuple[str, str]  # A name, and the evidence for it.

_LINKING = frozenset({"and", "or", "in", "on", "at", "of", "to", "for", "with", "the", "a"})
_SUFFIXES: dict[str | None, str] = {"Link": "url", "Image": "image"}
_BY_TAG = {"title": "page_title", "h1": "title", "address": "address"} | dict.fromkeys(("h2", "h3", "h4"), "heading")


class Labeler:
    """Makes nodes of what was found. Each takes its name from the strongest evidence that it has."""

    def __init__(self, known: KnownNames) -> None:
        self.known = known

    def nodes(self, content: Sequence[FoundItem | FoundList], in_list: bool = False) -> tuple[Node, ...]:
        names: dict[FoundItem, _Name] = {}
        items = [found for found in content if isinstance(found, FoundItem)]
        # A link is named after its text, so texts come first.
        for item in sorted(items, key=lambda item: bool(item.node.type)):
            names[item] = next(self._names(item, names, in_list))
        longest = max((found.length for found in content if isinstance(found, FoundList)), default=0)
        nodes: list[Node] = []
        for found in content:
            if isinstance(found, FoundList):
                nodes.append(self._list(found, is_main=found.length == longest))
            else:
                name, evidence = names[found]
                nodes += _typed(replace(found.node, name=name, description=f"Named after {evidence}"), found)
        return _unique(_in_sections(nodes))

    def _names(self, item: FoundItem, names: Mapping[FoundItem, _Name], in_list: bool) -> Iterator[_Name]:
        """Yields an Item's possible names, the best first. `names` has those of its siblings so far."""
        kind = kind_of(item.all_values)
        yield from _by_link_text(item, names, in_list)
        yield from _by_label(item, kind, names)
        yield from self._by_known_values(item.all_values)
        around = _around(item.element) if item.element else []
        yield from _by_microdata(item, around)
        if item.node.type == "Link" and item.element and not in_list and 0 < len(slug(item.element.text)) < 32:
            yield f"{slug(item.element.text)}_url", "the link's text"
        if item.node.type in _SUFFIXES:
            yield _SUFFIXES[item.node.type], "its kind of value"
        yield from _by_context(item, kind, around, in_list)
        yield kind.name if kind else "text", "its kind of value"

    def _by_known_values(self, values: list[str]) -> Iterator[_Name]:
        votes = Counter(self.known[key] for value in set(values) if (key := compact(value)) in self.known)
        for (name, source), count in votes.most_common(1):
            if count >= min(2, len(set(values))) and (count > 1 or len(values[0]) > 3):
                yield name, f"the same values in {source}"

    def _list(self, found: FoundList, is_main: bool) -> Node:
        children = self.nodes(found.content, in_list=True)
        own = _markup_name(found.element) or "record"
        names = [
            slug(found.labels[-1]) if found.labels else None,
            plural(own) if own != "record" else None,
            _markup_name(found.element and found.element.parent),
            "records" if is_main else "list",
        ]
        region = found.segmentation.region
        record = Node(
            "Record",
            own,
            (found.segmentation.record,),
            children,
            repetitive=True,
            siblings=found.segmentation.siblings,
            optional=not found.is_everywhere,
            key=_key(found, children),
        )
        return Node("Region", next(filter(None, names)), (region,) if region else (), (record,))


def _by_link_text(link: FoundItem, names: Mapping[FoundItem, _Name], in_list: bool) -> Iterator[_Name]:
    for text, (name, _) in names.items() if link.node.type == "Link" else ():
        if not text.node.type and text.element and text.element.closest("a") == link.element:
            yield "url" if in_list and name == "title" else f"{name}_url", f"the link's text, {name}"


def _by_label(item: FoundItem, kind: Kind | None, names: Mapping[FoundItem, _Name]) -> Iterator[_Name]:
    """Yields names from a label in the Item's own text, the text that it is cut from, and the label before it."""
    words = _short_slug(item.words)
    if item.words and words and item.words.endswith(COLONS):
        yield words, f"the label {item.words!r}"
    if item.part_of is not None:
        whole = names[item.part_of][0] if item.part_of in names else "text"
        if words in _LINKING or words in whole:
            words = kind.name if kind else "part"
        yield f"{whole}_{words}", f"the text of {whole} that it is cut from"
    labels = [step.label for step in item.node.steps if isinstance(step, ByLabel)] or item.labels
    if labels and slug(labels[-1]):
        yield _with_suffix(slug(labels[-1]), item), f"the label {labels[-1]!r}"
    if item.lead_in and item.lead_in.endswith(COLONS) and _short_slug(item.lead_in):
        yield _with_suffix(slug(item.lead_in), item), f"the label {item.lead_in!r}"


def _by_microdata(item: FoundItem, around: list[Element]) -> Iterator[_Name]:
    for element in around:
        if name := slug(" ".join(words_in(element.attr("itemprop") or ""))):
            yield name if name in _SUFFIXES.values() else _with_suffix(name, item), "its microdata"


def _by_context(item: FoundItem, kind: Kind | None, around: list[Element], in_list: bool) -> Iterator[_Name]:
    """Yields names from weaker evidence: a number's unit, classes and ids, the kind of value, tags and earlier text."""
    words, lead_in = _short_slug(item.words), _short_slug(item.lead_in)
    if words and words not in _LINKING and kind and not kind.is_telling:
        yield words, f"the text {item.words!r} beside it"
    for element in around:
        yield from markup_names(element)
    if kind and kind.is_telling:
        yield kind.name, "its kind of value"
    for element in around:
        if element.tag in _BY_TAG or (in_list and element.tag == "a"):
            yield "title" if in_list else _BY_TAG[element.tag], f"the tag {element.tag}"
    if lead_in and lead_in not in _LINKING and not in_list:
        yield lead_in, f"the text {item.lead_in!r} before it"


def _short_slug(text: str | None) -> str:
    return slug(text) if text and len(text) < 32 else ""


def _with_suffix(name: str, item: FoundItem) -> str:
    return f"{name}_{_SUFFIXES[item.node.type]}" if item.node.type in _SUFFIXES else name


def _markup_name(element: object) -> str | None:
    return next((name for name, _ in markup_names(element)), None) if isinstance(element, Element) else None


def _around(element: Element) -> list[Element]:
    """An element, and the nearest elements round it that add little text."""
    limit = 1.5 * len(element.text.strip()) + 12
    above = islice(element.ancestors, 2)
    return [element, *(each for each in above if isinstance(each, Element) and len(each.text.strip()) <= limit)]


def _typed(node: Node, found: FoundItem) -> list[Node]:
    kind = None if node.type else kind_of(found.all_values)
    if kind is None or kind.convert_to is None:
        return [node]
    typed = replace(node, convert_to=kind.convert_to, locale=kind.locale)
    # A number has no currency, and a date none of its wording, so the text is kept beside it.
    return [typed] if kind.is_lossless else [typed, replace(node, name=f"{node.name}_text")]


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

    def outer_label(node: Node) -> ByLabel | None:
        first, second = (*node.steps, None, None)[:2]
        return first if node.kind == "Item" and isinstance(first, ByLabel) and isinstance(second, ByLabel) else None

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
