"""Finds locators that give what the aligner found, for a field or for the records of a list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from turbohtml import Element, Node, Text

from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.induction.candidates import Candidates
from wiccap_scrapy.induction.cuts import Cut
from wiccap_scrapy.induction.items import finder_of
from wiccap_scrapy.induction.resemblance import nodes_of
from wiccap_scrapy.induction.selectors import Selectors
from wiccap_scrapy.induction.spots import Spot, find_spots
from wiccap_scrapy.induction.surface import Surface, compact
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.roadrunner.acme import nodes_between
from wiccap_scrapy.roadrunner.grammar import Field, Member, Repeat
from wiccap_scrapy.rule import model
from wiccap_scrapy.rule.model import ByLabel, ByPath, Locator

_SAMPLED_SCOPES = 24
_GOOD_ENOUGH = 0.7
_TYPES = {"href": "Link", "src": "Image"}


class Scopes:
    """The pages, or the records of one list, by the number that the grammar knows them by."""

    def __init__(self, scopes: Mapping[int, Scope], are_pages: bool = False) -> None:
        self.scopes = scopes
        self.are_pages = are_pages
        self._surfaces: dict[int, Surface] = {}

    def surface(self, owner: int) -> Surface:
        if owner not in self._surfaces:
            self._surfaces[owner] = Surface(self.scopes[owner])
        return self._surfaces[owner]

    def read(self, item: model.Node, owners: Sequence[int]) -> Iterator[list[str]]:
        processor = ItemProcessor(item, finder_of(item), None)
        for owner in owners:
            try:
                yield [value for value in processor((self.scopes[owner],)) if isinstance(value, str)]
            except ValueError:
                yield []

    def sample(self, among: Sequence[int]) -> list[int]:
        if len(among) <= _SAMPLED_SCOPES:
            return list(among)
        return [among[index * (len(among) - 1) // (_SAMPLED_SCOPES - 1)] for index in range(_SAMPLED_SCOPES)]


def locate_field(field: Field, scopes: Scopes, header: str | None, multiple: bool = False) -> model.Node | None:
    """The first locator, in order of cost, that is right in every sample; or else the one that is most often right."""
    members = [member for member in field.members if member.owner in scopes.scopes]
    if not members:
        return None
    wanted: dict[int, list[str]] = {}
    for member in members:
        value = scopes.scopes[member.owner].page.absolute(member.value) if field.attribute in _TYPES else member.value
        wanted.setdefault(member.owner, []).append(compact(value))
    owners = scopes.sample(list(wanted))
    absent = scopes.sample([owner for owner in scopes.scopes if owner not in wanted])[:8]
    label = compact(field.labels[-1]) + ":" if field.labels else None
    best, best_score, tried = None, _GOOD_ENOUGH, set()
    for steps in _ways(field, members, scopes, header, multiple):
        if steps in tried:
            continue
        tried.add(steps)
        item = model.Node("Item", "", steps, type=_TYPES.get(field.attribute or ""), multiple=multiple)
        wrong, allowed = 0.0, (1 - best_score) * len(owners)
        for owner, values in zip(owners, scopes.read(item, owners), strict=True):
            found, expected = list(map(compact, values)), wanted[owner]
            wrong += found != expected and not (label and found == [value.removeprefix(label) for value in expected])
            if wrong > allowed:
                break
        else:
            # Where the aligner saw no such field, a value is likely a neighbour's. Under its own label it is not.
            if not (steps and isinstance(steps[-1], ByLabel)):
                wrong += 0.5 * len(owners) * sum(map(bool, scopes.read(item, absent))) / (len(absent) + len(owners) / 4)
            if (score := 1 - wrong / len(owners)) > best_score:
                best, best_score = item, score
            if score > 0.97:
                break
    return best


def _ways(
    field: Field, members: list[Member], scopes: Scopes, header: str | None, multiple: bool
) -> Iterator[tuple[Locator, ...]]:
    attribute = None if field.attribute in _TYPES else field.attribute
    member = members[len(members) // 2] if not multiple else members[0]
    element = _element_of(member, field.attribute is not None)
    labels = [ByLabel(label) for label in (field.labels[-2:] or filter(None, [header]))]
    for chain in (tuple(labels[-1:]), tuple(labels)) if labels else ():
        if not attribute:
            yield chain
        if element:
            yield (*chain, ByPath(css=element.tag, attr=attribute)) if element.tag.isalnum() else chain
    surface = scopes.surface(member.owner)
    if (element == surface.root or (element is None and not multiple)) and isinstance(surface.root, Element | None):
        yield (ByPath(attr=attribute),) if attribute else ()
    if element and element != surface.root:
        selectors = Selectors(surface, value=member.value).for_element(element)
        yield from ((ByPath(css=each.css, attr=attribute),) for each in selectors if each.cost < 3.2)
    spot = _spot(surface, member, element, field.attribute)
    peers = [scopes.surface(other.owner) for other in members[:4] if other.owner != member.owner]
    if spot and not multiple:
        candidates = sorted(Candidates(surface, peers, "", spot, multiple), key=lambda candidate: candidate.cost)
        yield from (candidate.steps for candidate in candidates[:60] if candidate.cost < 9)
    if element and element != surface.root:
        yield from ((ByPath(css=each.css, attr=attribute),) for each in selectors[:150])


def _element_of(member: Member, is_attribute: bool) -> Element | None:
    """The element whose whole content the value is."""
    nodes = nodes_between(member.box)
    element = nodes[0] if is_attribute else nodes[0].parent
    if not isinstance(element, Element):
        return None
    return (
        element
        if is_attribute
        or (len(element.text) < 20 * len(member.value) + 400 and text_of(element.children) == member.value)
        else None
    )


def _spot(surface: Surface, member: Member, element: Element | None, attribute: str | None) -> Spot | None:
    nodes = nodes_between(member.box)
    if attribute:
        return Spot(None if element == surface.root else element, member.value, member.value, attribute)
    first = member.box.chunks[member.box.start].node if member.box.size else None
    index = surface.chunk_numbers.get(first) if isinstance(first, Text) else None
    if index is None:
        return next(iter(find_spots(surface, member.value)), None)
    holder = next(iter(surface.ancestors(nodes[0])), None)
    chunk = surface.chunks[index] if member.box.size == 1 and member.box.node else None
    return Spot(holder, member.value, text_of(holder.children if holder else surface.tops), None, chunk, index)


def locate_records(repeat: Repeat, scopes: Scopes) -> tuple[Cut, Scopes] | None:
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
        for selector in islice(Selectors(scopes.surface(repeat.records[starts[node]].owner)).for_element(node), 120):
            if selector.css in tried or 1 - 0.004 * selector.cost <= best_score:
                continue
            tried.add(selector.css)
            cut = Cut(ByPath(css=selector.css), selector.cost)
            found = [nodes_of(match)[0] for owner in owners for match in cut.apply(scopes.scopes[owner])]
            right = len(wanted.intersection(found))
            # To leave a record out is worse than to take in a header row, which mostly comes out empty.
            score = right / (len(wanted) + 0.5 * (len(found) - right)) - 0.004 * (
                selector.cost + 1.5 * selector.css.isalnum()
            )
            if score > best_score:
                best, best_score = replace(cut, siblings=siblings), score
    if best is None:
        return None
    matches = (match for scope in scopes.scopes.values() for match in best.apply(scope))
    return best, Scopes({starts[node]: match for match in matches if (node := nodes_of(match)[0]) in starts})
