"""Names the fields and lists, notes the evidence, and sets types and keys where they are plain."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.kinds import kind_of
from wiccap_scrapy.infer.words import markup_names, plural, slug
from wiccap_scrapy.rule.model import ByLabel, Node
from wiccap_scrapy.rule.tree import free_name

KnownNames = Mapping[str, tuple[str, str]]  # For a value in compact form: its name, and who calls it so.
_Names = Mapping[int, tuple[str, str]]  # By the id of a FoundItem: its name, and the evidence.

_LINKING = frozenset({"and", "or", "in", "on", "at", "of", "to", "for", "with", "the", "a"})
_BY_TAG = {
    "title": "page_title",
    "h1": "title",
    "h2": "heading",
    "h3": "heading",
    "h4": "heading",
    "address": "address",
}


class Labeler:
    def __init__(self, known: KnownNames) -> None:
        self.known = known

    def nodes(self, content: Sequence[FoundItem | FoundList], in_list: bool = False) -> tuple[Node, ...]:
        names: dict[int, tuple[str, str]] = {}
        # A link is named after its text, so that comes first.
        for item in sorted((each for each in content if isinstance(each, FoundItem)), key=lambda i: bool(i.node.type)):
            names[id(item)] = _after_its_text(item, content, names, in_list) or next(self._names(item, names, in_list))
        nodes: list[Node] = []
        for found in content:
            if isinstance(found, FoundList):
                nodes.append(
                    self._list(
                        found, is_main=found.weight >= max(f.weight for f in content if isinstance(f, FoundList))
                    )
                )
                continue
            name, evidence = names[id(found)]
            nodes += _typed(replace(found.node, name=name, description=f"Named after {evidence}"), found)
        return _unique(_in_sections(nodes))

    def _names(self, found: FoundItem, names: _Names, in_list: bool) -> Iterator[tuple[str, str]]:
        suffix = {"Link": "_url", "Image": "_image"}.get(found.node.type or "", "")
        values = [value for each in found.values.values() for value in each]
        kind, element = kind_of(values), found.element
        lead_in = found.lead_in if found.lead_in and len(found.lead_in) < 32 and slug(found.lead_in) else None
        words = slug(found.words) if found.words and len(found.words) < 32 else ""
        if found.words and words and found.words.endswith(":"):
            yield words, f"the label {found.words!r}"
        if found.part_of is not None:
            whole = names.get(id(found.part_of), ("text",))[0]
            part = words if words not in _LINKING and words not in whole else kind.name if kind else "part"
            yield f"{whole}_{part}", f"the text of {whole} that it is cut from"
        chain = [step.label for step in found.node.steps if isinstance(step, ByLabel)] or found.labels[-1:]
        if chain and slug(chain[-1]):
            yield slug(chain[-1]) + suffix, f"the label {chain[-1]!r}"
        if lead_in and lead_in.endswith(":"):
            yield slug(lead_in) + suffix, f"the label {lead_in!r}"
        votes = Counter(self.known[key] for value in set(values) if (key := compact(value)) in self.known)
        for (name, source), count in votes.most_common(1):
            if count >= min(2, len(set(values))) and (count > 1 or len(values[0]) > 3):
                yield name, f"the same values in {source}"
        around = _around(element) if element else []
        for each in around:
            if name := slug(" ".join(words_in(each.attr("itemprop") or ""))):
                yield name + suffix * (name not in ("url", "image")), "its microdata"
        if found.node.type == "Link" and element and not in_list and 0 < len(slug(element.text)) < 32:
            yield slug(element.text) + suffix, "the link's text"
        if suffix:
            yield suffix[1:], "its kind of value"
        if words and words not in _LINKING and kind and not kind.is_telling:
            yield words, f"the text {found.words!r} beside it"
        for each in around:
            for name, source in markup_names(each):
                yield name, source
        if kind and kind.is_telling:
            yield kind.name, "its kind of value"
        for each in around:
            if each.tag in _BY_TAG or (in_list and each.tag == "a"):
                yield "title" if in_list else _BY_TAG[each.tag], f"the tag {each.tag}"
        if lead_in and not in_list and slug(lead_in) not in _LINKING:
            yield slug(lead_in), f"the text {lead_in!r} before it"
        yield kind.name if kind else "text", "its kind of value"

    def _list(self, found: FoundList, is_main: bool) -> Node:
        children = self.nodes(found.content, in_list=True)
        own = next((name for name, _ in markup_names(found.element)), "record") if found.element else "record"
        parent = found.element.parent if found.element else None
        outer = [name for name, _ in markup_names(parent)] if isinstance(parent, Element) else []
        names = [
            *map(slug, found.labels[-1:]),
            *([plural(own)] * (own != "record")),
            *outer,
            "records" if is_main else "list",
        ]
        record = Node(
            "Record",
            own,
            (found.cut.record,),
            children,
            repetitive=True,
            siblings=found.cut.siblings,
            optional=not found.is_everywhere,
            key=_key(found, children),
        )
        return Node("Region", next(filter(None, names)), (found.cut.region,) if found.cut.region else (), (record,))


def _after_its_text(
    link: FoundItem, content: Sequence[FoundItem | FoundList], names: _Names, in_list: bool
) -> tuple[str, str] | None:
    texts = (other for other in content if isinstance(other, FoundItem) and not other.node.type and other.element)
    for text in texts if link.node.type == "Link" else ():
        if text.element and text.element.closest("a") == link.element:
            name = names[id(text)][0]
            return "url" if in_list and name == "title" else f"{name}_url", f"the link's text, {name}"
    return None


def _around(element: Element) -> list[Element]:
    """It, and the nearest elements round it that add little text."""
    limit = 1.5 * len(element.text.strip()) + 12
    above = islice(element.ancestors, 2)
    return [element, *(each for each in above if isinstance(each, Element) and len(each.text.strip()) <= limit)]


def _typed(node: Node, found: FoundItem) -> list[Node]:
    kind = None if node.type else kind_of([value for each in found.values.values() for value in each])
    if kind is None or kind.convert_to is None:
        return [node]
    typed = replace(node, convert_to=kind.convert_to, locale=kind.locale)
    # A number has no currency, and a date none of its wording, so the text is kept beside it.
    return [typed] if kind.is_lossless else [typed, replace(node, name=f"{node.name}_text")]


def _key(found: FoundList, children: Sequence[Node]) -> tuple[str, ...]:
    """A link, or else a text, that every record has and no two share."""
    items = [item for item in found.content if isinstance(item, FoundItem) and not item.node.multiple]
    count = max((len(item.values) for item in items), default=0)
    for item in sorted(items, key=lambda item: item.node.type != "Link"):
        values = [each[0] for each in item.values.values()]
        is_rank = all(re.fullmatch(r"\W*\d{1,3}\W*", value) for value in values)
        if (
            len(values) == count > 1
            and len(set(values)) >= (0.9 if item.node.type == "Link" and count > 20 else 1) * count
            and not is_rank
        ):
            kind = kind_of(values)
            if item.node.type != "Image" and not (kind and kind.name in ("price", "date", "percent")):
                return tuple(
                    child.name for child in children if (child.steps, child.type) == (item.node.steps, item.node.type)
                )[:1]
    return ()


def _in_sections(nodes: list[Node]) -> list[Node]:
    """Items that are found under one label, by further labels, become a Section of that name."""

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
            grouped.append(
                Node(
                    "Section",
                    slug(label.label) or "section",
                    (label,),
                    inner,
                    optional=all(node.optional for node in members),
                )
            )
    return grouped


def _unique(nodes: Sequence[Node]) -> tuple[Node, ...]:
    taken: set[str] = set()
    renamed = {}
    for position, node in sorted(enumerate(nodes), key=lambda entry: entry[1].optional):  # The rare get the numbers.
        name = free_name(node.name, taken)
        taken.add(name)
        renamed[position] = replace(node, name=name)
    return tuple(renamed[position] for position in range(len(nodes)))
