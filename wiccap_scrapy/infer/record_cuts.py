"""Finds the cut that gives the records of a list that the aligner found."""

from collections.abc import Iterator
from dataclasses import replace

from turbohtml import Element, Node

from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.infer.aligner import nodes_between
from wiccap_scrapy.infer.grammar import Repeat
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByLabel, ByPath


def _cuts(start: Element, labels: tuple[str, ...], surface: TextIndex, scopes: Scopes) -> Iterator[Segmentation]:
    selectors = Selectors(surface)
    if labels and surface.has_label(labels[-1]):
        for each in selectors.describe(start)[:3]:
            yield Segmentation(ByPath(css=each.css), each.cost, region=ByLabel(labels[-1]))
        if not scopes.may_search(surface, 0.5):
            return
    for each in selectors.for_element(start)[:120]:
        yield Segmentation(ByPath(css=each.css), each.cost + 1.5 * each.css.isalnum())


def locate_records(repeat: Repeat, scopes: Scopes) -> tuple[Segmentation, Scopes] | None:
    """The cut whose matches come closest to the records, with the scope that it gives for each."""
    starts: dict[Node, int] = {}
    for number, (owner, boxes) in enumerate(repeat.records):
        if owner in scopes.scopes and (node := nodes_between(boxes[0])[0]):
            starts[node] = number
    if not starts:
        return None
    siblings = any(box.size or box.tag in ("img", "a") for _, boxes in repeat.records for box in boxes[1:])
    owners = scopes.sample(list(scopes.scopes))
    wanted = {node for node, number in starts.items() if repeat.records[number].owner in owners} or set(starts)
    ordered = [node for node in starts if node in wanted]
    best, best_score, tried = None, 0.55, set()
    for node in dict.fromkeys([ordered[len(ordered) // 2], ordered[0]]):
        assert isinstance(node, Element)
        owner = repeat.records[starts[node]].owner
        own = sum(repeat.records[number].owner == owner for number in starts.values())
        for cut in _cuts(node, repeat.labels, scopes.surface(owner), scopes):
            if cut in tried or 1 - 0.004 * cut.cost <= best_score:
                continue
            tried.add(cut)
            if not 0.5 * own <= len(cut.apply(scopes.scopes[owner])) <= 3 * own + 1:
                continue
            found = [nodes_of(match)[0] for owner in owners for match in cut.apply(scopes.scopes[owner])]
            right = len(wanted.intersection(found))
            # To leave a record out is worse than to take in a header row, which mostly comes out empty.
            score = right / (len(wanted) + 0.5 * (len(found) - right)) - 0.004 * cut.cost
            if score > best_score:
                best, best_score = replace(cut, siblings=siblings), score
    if best is None:
        return None
    matches = (match for scope in scopes.scopes.values() for match in best.apply(scope))
    return best, Scopes({starts[node]: match for match in matches if (node := nodes_of(match)[0]) in starts})
