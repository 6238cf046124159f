"""Finds a locator that gives the values of a field that the aligner found."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from turbohtml import Element, Text

from wiccap_scrapy.analysis.candidates import Candidates
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.infer.aligner import nodes_between
from wiccap_scrapy.infer.grammar import Field, Member
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule import model
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex, Locator

_GOOD_ENOUGH = 0.7
_TYPES = {"href": "Link", "src": "Image"}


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
    is_subordinate = len(labels) > 1 and surface.has_label(field.labels[-2])
    chains: Sequence[tuple[Locator, ...]] = [tuple(labels[-1:]), tuple(labels)][:: -1 if is_subordinate else 1]
    for chain in chains if labels else ():
        if not attribute:
            yield chain
        if element:
            own = Selectors(surface, value=member.value).describe(element)
            yield from ((*chain, ByPath(css=each.css, attr=attribute)) for each in own if each.cost < 2.5)
        elif not field.attribute:
            yield (*chain, ByPath(xpath="text()"))
    if labels and surface.has_label(labels[-1].label) and not scopes.may_search(surface, 0.5):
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


def _finds(css: str, surface: TextIndex, among: list[Element], count: int | None) -> bool:
    if count is not None and css.endswith(("-of-type", ")")) and ":has(" not in css:
        return False  # A place would never give a second match.
    found = Css(css).select(surface.tree, every=count is not None)
    return bool(found) and found[0] in among and count in (None, len(found))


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


def _spot(surface: TextIndex, member: Member, element: Element | None, attribute: str | None) -> Occurrence | None:
    nodes = nodes_between(member.box)
    if attribute:
        return Occurrence(None if element == surface.root else element, member.value, member.value, attribute)
    first = member.box.chunks[member.box.start].node if member.box.size else None
    index = surface.chunk_numbers.get(first) if isinstance(first, Text) else None
    if index is None:
        return next(iter(find_occurrences(surface, member.value)), None)
    holder = next(iter(surface.ancestors(nodes[0])), None)
    chunk = surface.chunks[index] if member.box.size == 1 and member.box.node else None
    return Occurrence(holder, member.value, text_of(holder.children if holder else surface.tops), None, chunk, index)
