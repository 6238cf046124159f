"""Finds locators that give what the aligner found, for a field or for the records of a list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.induction.candidates import Candidates
from wiccap_scrapy.induction.cuts import Cut
from wiccap_scrapy.induction.items import finder_of
from wiccap_scrapy.induction.resemblance import nodes_of
from wiccap_scrapy.induction.selectors import Selectors
from wiccap_scrapy.induction.spots import Spot, find_spots
from wiccap_scrapy.induction.surface import Surface, compact
from wiccap_scrapy.locators.by_label import Label
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.roadrunner.acme import nodes_between
from wiccap_scrapy.roadrunner.grammar import Field, Member, Repeat
from wiccap_scrapy.rule import model
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex, Locator

_SAMPLED_SCOPES = 24
_GOOD_ENOUGH = 0.7
_SEARCH_BUDGET = 70_000  # Elements.
_TYPES = {"href": "Link", "src": "Image"}


class Scopes:
    """The pages, or the records of one list, by the number that the grammar knows them by."""

    def __init__(self, scopes: Mapping[int, Scope], are_pages: bool = False) -> None:
        self.scopes = scopes
        self.are_pages = are_pages
        self._searched = 0
        self._values: dict[object, dict[int, list[str]]] = {}
        self._sections: dict[tuple[ByLabel, int], Sequence[Scope]] = {}
        self._surfaces: dict[int, Surface] = {}

    def surface(self, owner: int) -> Surface:
        if owner not in self._surfaces:
            self._surfaces[owner] = Surface(self.scopes[owner])
        return self._surfaces[owner]

    def may_search(self, surface: Surface, share: float = 1) -> bool:
        """A wide search costs by the size of the page. Once they are spent, a block round the value is the field."""
        is_allowed = self._searched < share * _SEARCH_BUDGET or not self.are_pages
        self._searched += len(surface.elements) * is_allowed
        return is_allowed

    def read(self, item: model.Node, owners: Sequence[int]) -> Iterator[list[str]]:
        known = self._values.setdefault((item.steps, item.type, item.multiple), {})
        is_nested = not item.multiple and [type(step) for step in item.steps[:2]] == [ByLabel, ByLabel]
        inner = replace(item, steps=item.steps[1:]) if is_nested else item
        processor = ItemProcessor(inner, finder_of(inner), None)
        for owner in owners:
            if owner not in known:
                try:
                    scopes = self._under(item.steps[0], owner) if is_nested else (self.scopes[owner],)
                    known[owner] = [value for value in processor(scopes) if isinstance(value, str)]
                except ValueError:
                    known[owner] = []
            yield known[owner]

    def _under(self, heading: model.Step, owner: int) -> Sequence[Scope]:
        assert isinstance(heading, ByLabel)
        if (heading, owner) not in self._sections:
            self._sections[heading, owner] = Label(heading.label, is_scope=True).find(self.scopes[owner], False)
        return self._sections[heading, owner]

    def sample(self, among: Sequence[int]) -> list[int]:
        if len(among) <= _SAMPLED_SCOPES:
            return list(among)
        return [among[index * (len(among) - 1) // (_SAMPLED_SCOPES - 1)] for index in range(_SAMPLED_SCOPES)]


def locate_field(field: Field, scopes: Scopes, header: str | None, multiple: bool = False) -> model.Node | None:
    """The first locator, in order of cost, that is right in every sample; or else the one that is most often right."""
    members = [member for member in field.members if member.owner in scopes.scopes]
    if not members:
        return None
    having = dict.fromkeys(member.owner for member in members)
    owners = scopes.sample(list(having))
    wanted: dict[int, list[str]] = {owner: [] for owner in owners}
    for member in (member for member in members if member.owner in wanted):
        value = scopes.scopes[member.owner].page.absolute(member.value) if field.attribute in _TYPES else member.value
        wanted[member.owner].append(compact(value))
    absent = scopes.sample([owner for owner in scopes.scopes if owner not in having])[:8]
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
    surface = scopes.surface(member.owner)
    labels = [ByLabel(label) for label in (field.labels[-2:] or filter(None, [header]))]
    # A label such as "total" may come again under another heading, on pages that are not among the samples.
    is_subordinate = len(labels) > 1 and _is_marked(field.labels[-2], surface)
    chains: Sequence[tuple[Locator, ...]] = [tuple(labels[-1:]), tuple(labels)][:: -1 if is_subordinate else 1]
    for chain in chains if labels else ():
        if not attribute:
            yield chain
        if element:
            own = Selectors(surface, value=member.value).describe(element)
            yield from ((*chain, ByPath(css=each.css, attr=attribute)) for each in own if each.cost < 2.5)
        elif not field.attribute:
            yield (*chain, ByPath(xpath="text()"))
    if labels and _is_marked(labels[-1].label, surface) and not scopes.may_search(surface, 0.5):
        return
    if (element == surface.root or (element is None and not multiple)) and isinstance(surface.root, Element | None):
        yield (ByPath(attr=attribute),) if attribute else ()
    if element and element != surface.root:
        # The elements round it that add no text are as good, and may have the better name.
        wrappers = [] if field.attribute or (multiple and element.tag == "a") else surface.ancestors(element)[:7]
        same = [element, *takewhile(lambda above: compact(above.text) == compact(element.text), wrappers)]
        maker = Selectors(surface, value=member.value)
        selectors = maker.for_element(element)
        selectors += (
            each._replace(cost=each.cost + 0.4) for above in same[1:][-2:] for each in maker.for_element(above)
        )
        selectors.sort(key=lambda each: each.cost)
        # Reading a wrong match can cost much, so the selector must first find this very element.
        count = sum(other.owner == member.owner for other in members) if multiple else None
        hits = (each for each in selectors[:200] if _finds(each.css, surface, same, count))
        for each in hits:
            yield (ByPath(css=each.css, attr=attribute),)
            if each.cost >= 3.2:
                break
    spot = _spot(surface, member, element, field.attribute)
    peers = [scopes.surface(other.owner) for other in members[:4] if other.owner != member.owner]
    if spot and not multiple and scopes.may_search(surface):
        candidates = sorted(Candidates(surface, peers, "", spot, multiple), key=lambda candidate: candidate.cost)
        # With too few samples, a pattern can't be told from the data round it.
        usable = (each for each in candidates[:60] if len(members) > 2 or not any(map(_is_pattern, each.steps)))
        yield from (candidate.steps for candidate in usable if candidate.cost < 9)
    if element and element != surface.root:
        yield from ((ByPath(css=each.css, attr=attribute),) for each in islice(hits, 40))


def _finds(css: str, surface: Surface, among: list[Element], count: int | None) -> bool:
    if count is not None and css.endswith(("-of-type", ")")) and ":has(" not in css:
        return False  # A place would never give a second match.
    found = Css(css).select(surface.tree, every=count is not None)
    return bool(found) and found[0] in among and count in (None, len(found))


def _is_marked(label: str, surface: Surface) -> bool:
    return f"{compact(label)}:" in surface.text


def _is_pattern(step: Locator) -> bool:
    return isinstance(step, ByRegex | ByPattern) or (isinstance(step, ByPath) and "=" in (step.xpath or ""))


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


def _cuts(start: Element, labels: tuple[str, ...], surface: Surface, scopes: Scopes) -> Iterator[Cut]:
    selectors = Selectors(surface)
    if labels and _is_marked(labels[-1], surface):
        for each in selectors.describe(start)[:3]:
            yield Cut(ByPath(css=each.css), each.cost, region=ByLabel(labels[-1]))
        if not scopes.may_search(surface, 0.5):
            return
    for each in selectors.for_element(start)[:120]:
        yield Cut(ByPath(css=each.css), each.cost + 1.5 * each.css.isalnum())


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
