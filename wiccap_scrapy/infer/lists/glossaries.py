"""Finds the lists of terms and definitions, which their markup divides however unlike the definitions are."""

from collections.abc import Iterator, Sequence

from wiccap_scrapy.infer.boxes import Box
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.lists.layout import Layout
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByPath, ByRegex, Node

_FEWEST_TERMS = 8  # Fewer are more likely the labels of one thing's facts.


def glossaries(layout: Layout) -> Iterator[list[list[Box]]]:
    """Yields the entries of each long `dl` whose terms all differ. An entry is a term and what follows it."""
    for parent in (box for box in layout.boxes.values() if box.tag == "dl"):
        entries: list[list[Box]] = []
        for box in parent.children:
            if box.tag == "dt" and box.size:
                entries.append([box])
            elif entries:
                entries[-1].append(box)
        terms = {tuple(chunk.text for chunk in term.texts) for term, *_ in entries}
        if len(terms) == len(entries) >= _FEWEST_TERMS:
            yield entries


def with_terms(
    content: list[FoundItem | FoundList], records: Sequence[Instance], scopes: Scopes
) -> list[FoundItem | FoundList]:
    """Returns the columns with the whole term in place of those that miss the terms with other markup."""
    terms = [boxes[0].element for _, boxes in records if boxes[0].tag == "dt" and boxes[0].element]
    texts = (each for each in content if isinstance(each, FoundItem) and not each.node.type)
    inside = [each for each in texts if each.element and each.element.closest("dt") in terms]
    if len(terms) < len(records) or not inside:
        return content
    has_permalink = any(term.text.rstrip().endswith("¶") for term in terms)
    steps = (ByPath(css="dt"), ByRegex(r"^(.+?)\s*¶?$")) if has_permalink else (ByPath(css="dt"),)
    whole = scopes.item(Node("Item", "", steps), terms[0])
    whole.role = "term"
    if any(len(each.values) >= len(whole.values) for each in inside):
        return content
    return [whole if each is inside[0] else each for each in content if each not in inside[1:]]
