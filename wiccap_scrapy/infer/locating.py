"""Finds locators for the fields and the lists that the Aligner found."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from turbohtml import Element, Text

from wiccap_scrapy.analysis.candidates import Candidates
from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.analysis.selectors import Selector, Selectors
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.infer.grammar import Field, Member, Repeat
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex, Locator, Node
from wiccap_scrapy.rule.writer import NOT_IN_XML

_Steps = tuple[Locator, ...]
_GOOD_ENOUGH = 0.7
_FITTED_RECORDS = 12
_PERFECT = 0.97
_GOOD_ENOUGH_LIST = 0.55
_STRAY_RECORD = 0.5  # To leave a record out is worse than to take in a header row, which mostly comes out empty.
_STRAY_VALUE = 0.5  # Of a wrong one, since the Aligner may just have missed it.
_SHARE_FOR_LABELLED = 0.5  # Of the search budget. The rest is kept for what no label leads to.
# On the scale of `Selector.cost`:
_PLAIN = 2.5  # One tag or name.
_COSTLY = 3.2  # From here on, selectors go by position.
_WRAPPER_COST = 0.4  # For selecting an element round the value.
_GUARDS = (":not(:has(*))", ":not(:last-child)")
_TYPES = {"href": "Link", "src": "Image"}


def locate_field(field: Field, scopes: Scopes, header: str | None, multiple: bool = False) -> Node | None:
    """The first Item, in order of cost, that is right in every sample; or else the one that is most often right."""
    members = [member for member in field.members if member.owner in scopes.scopes]
    if not members:
        return None
    expected = _Expected(field, members, scopes)
    best, best_score = None, _GOOD_ENOUGH
    for steps in _Proposals(field, members, scopes, multiple).in_order(header):
        item = Node("Item", "", steps, type=_TYPES.get(field.attribute or ""), multiple=multiple)
        score = expected.score(item, best_score)
        if score > best_score:
            best, best_score = item, score
        if score > _PERFECT:
            return best
    return best and next((item for item in _guarded(best) if expected.score(item, _PERFECT) > _PERFECT), best)


def _guarded(item: Node) -> Iterator[Node]:
    """Yields narrower Items, which may not take the next like element where the field is missing."""
    step = item.steps[0] if len(item.steps) == 1 else None
    if isinstance(step, ByPath) and step.css and "," not in step.css:
        yield from (replace(item, steps=(replace(step, css=step.css + guard),)) for guard in _GUARDS)


def locate_records(repeat: Repeat, scopes: Scopes) -> tuple[Segmentation, Scopes] | None:
    """The segmentation that comes closest to a list's records, with the scope that it gives for each."""
    wanted: dict[int, list[Element]] = {owner: [] for owner in scopes.scopes}
    numbers: dict[object, int] = {}
    for number, (owner, boxes) in enumerate(repeat.records):
        if owner in wanted and (start := boxes[0].element):
            wanted[owner].append(start)
            numbers[start] = number
    if not numbers:
        return None
    scores = dict(_segmentations({owner: wanted[owner] for owner in scopes.sample(list(wanted))}, repeat, scopes))
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] <= _GOOD_ENOUGH_LIST:
        return None
    has_siblings = any(box.size or box.tag in ("img", "a") for _, boxes in repeat.records for box in boxes[1:])
    best = replace(best, siblings=has_siblings)
    matches = (match for scope in scopes.scopes.values() for match in best.apply(scope))
    return best, Scopes({numbers[node]: match for match in matches if (node := nodes_of(match)[0]) in numbers})


def _segmentations(
    wanted: dict[int, list[Element]], repeat: Repeat, scopes: Scopes
) -> Iterator[tuple[Segmentation, float]]:
    """Yields the best segmentation under the list's label, and the best without it, each with its score."""
    owner = max(wanted, key=lambda owner: len(wanted[owner]))
    index = scopes.text_index(owner)
    if (
        wanted[owner]
        and repeat.labels
        and not NOT_IN_XML.search(repeat.labels[-1])
        and index.has_label(repeat.labels[-1])
    ):
        label = ByLabel(repeat.labels[-1])
        finder = compile_locators([label], True, is_scope=True)
        areas = {TextIndex(area): wanted[each] for each in wanted for area in finder.find(scopes.scopes[each], False)}
        reached = sum(map(len, areas.values())) / sum(map(len, wanted.values()))
        plain = [(each.css, each.cost) for each in Selectors(index).describe(wanted[owner][0])[:3]]
        if reached and (fit := fit_selector(areas, proposals=plain, stray_weight=_STRAY_RECORD)):
            yield Segmentation(ByPath(css=fit.css), fit.cost, region=label), reached * fit.score
        if not scopes.may_search(index, _SHARE_FOR_LABELLED):
            return
    if fit := fit_selector({scopes.text_index(each): wanted[each] for each in wanted}, stray_weight=_STRAY_RECORD):
        yield Segmentation(ByPath(css=fit.css), fit.cost), fit.score


class _Expected:
    """A field's values in a sample of the scopes that have it, and some scopes that lack it."""

    def __init__(self, field: Field, members: list[Member], scopes: Scopes) -> None:
        self.scopes = scopes
        having = dict.fromkeys(member.owner for member in members)
        self.absent = scopes.sample([owner for owner in scopes.scopes if owner not in having])[:8]
        self.label = compact(field.labels[-1]) + ":" if field.labels else ""
        self.values: dict[int, list[str]] = {owner: [] for owner in scopes.sample(list(having))}
        for owner, _, value in members:
            if owner in self.values:
                page = scopes.scopes[owner].page
                self.values[owner].append(compact(page.absolute(value) if field.attribute in _TYPES else value))

    def score(self, item: Node, to_beat: float) -> float:
        """The share of scopes in which an Item is right, less a penalty for strays. 0 once it can't beat `to_beat`."""
        total, wrong = len(self.values), 0
        for expected, values in zip(self.values.values(), self.scopes.read(item, list(self.values)), strict=True):
            if list(map(compact, values)) not in (expected, [value.removeprefix(self.label) for value in expected]):
                wrong += 1
            if wrong > (1 - to_beat) * total:
                return 0
        # Where the Aligner saw no such field, a value is likely a neighbour's. Under its own label it is not.
        strays = 0
        if not (item.steps and isinstance(item.steps[-1], ByLabel)):
            strays = sum(map(bool, self.scopes.read(item, self.absent)))
        return 1 - (wrong + _STRAY_VALUE * total * strays / (len(self.absent) + total / 4)) / total


class _Proposals:
    """The locators that might find a field, made from one of its values."""

    def __init__(self, field: Field, members: list[Member], scopes: Scopes, multiple: bool) -> None:
        self.field, self.members, self.scopes, self.multiple = field, members, scopes, multiple
        self.member = members[0] if multiple else members[len(members) // 2]
        self.attribute = None if field.attribute in _TYPES else field.attribute  # A Link or an Image knows its own.
        self.element = self.member.box.element if field.attribute else _element_holding_only(self.member)
        self.index = scopes.text_index(self.member.owner)
        self.selectors = Selectors(self.index, value=self.member.value)

    def in_order(self, header: str | None) -> Iterator[_Steps]:
        """Yields labels, then cheap selectors, then what a wide search finds, then costly selectors."""
        labels = self.field.labels[-2:] or ((header,) if header else ())
        if labels and not NOT_IN_XML.search("".join(labels)):
            yield from self._by_label(labels)
            if self.index.has_label(labels[-1]) and not self.scopes.may_search(self.index, _SHARE_FOR_LABELLED):
                return
        is_whole_scope = self.element == self.index.root or (self.element is None and not self.multiple)
        if is_whole_scope and isinstance(self.index.root, Element | None):
            yield (ByPath(attr=self.attribute),) if self.attribute else ()
        selectors = self._matching_selectors()
        for selector in selectors:
            yield (ByPath(css=selector.css, attr=self.attribute),)
            if selector.cost >= _COSTLY:
                break
        yield from self._by_fitting()
        yield from self._by_wide_search()
        for selector in islice(selectors, 40):
            yield (ByPath(css=selector.css, attr=self.attribute),)

    def _by_label(self, labels: tuple[str, ...]) -> Iterator[_Steps]:
        chains: list[_Steps] = [(ByLabel(labels[-1]),), tuple(map(ByLabel, labels))]
        # A label such as "total" may come again under another heading, on pages that are not among the samples.
        if self.index.has_label(labels[0]):
            chains.reverse()
        for chain in dict.fromkeys(chains):
            if self.multiple and self.element and self.element.tag == "a" and not self.field.attribute:
                yield (*chain, ByPath(css="a"))  # The label alone would give several links as one text.
            if not self.attribute:
                yield chain
            if self.element:
                own = self.selectors.describe(self.element)
                yield from ((*chain, ByPath(css=each.css, attr=self.attribute)) for each in own if each.cost < _PLAIN)
            else:
                yield (*chain, ByPath(xpath="text()"))

    def _matching_selectors(self) -> Iterator[Selector]:
        """Yields the selectors that find this very element, cheapest first. Reading a wrong match can cost much."""
        element = self.element
        if element is None or element == self.index.root:
            return
        # The elements round it that add no text are as good, and may have the better name.
        wrappers: list[Element] = []
        if not self.field.attribute and not (self.multiple and element.tag == "a"):
            above = self.index.ancestors(element)[:7]
            wrappers += takewhile(lambda each: compact(each.text) == compact(element.text), above)
        selectors = self.selectors.for_element(element)
        for wrapper in wrappers[-2:]:
            selectors += (each._replace(cost=each.cost + _WRAPPER_COST) for each in self.selectors.for_element(wrapper))
        selectors.sort(key=lambda each: each.cost)
        yield from (each for each in selectors[:200] if self._finds(each.css, [element, *wrappers]))

    def _finds(self, css: str, among: list[Element]) -> bool:
        if self.multiple and css.endswith(("-of-type", ")")) and ":has(" not in css:
            return False  # A position would never give a second match.
        found = Css(css).select(self.index.tree, every=self.multiple)
        if not found or found[0] not in among:
            return False
        return not self.multiple or len(found) == sum(other.owner == self.member.owner for other in self.members)

    def _by_fitting(self) -> Iterator[_Steps]:
        """Yields a selector that is fitted to many records at once, as none that suits one of them suits all."""
        if self.scopes.are_pages or self.multiple or self.element is None:
            return
        wanted = {
            self.scopes.text_index(member.owner): [member.box.element]
            for member in spread(self.members, _FITTED_RECORDS)
            if member.box.element
        }
        if fit := fit_selector(wanted, first_only=True, exact=True):
            yield (ByPath(css=fit.css, attr=self.attribute),)

    def _by_wide_search(self) -> Iterator[_Steps]:
        """Yields the locators that `learn` would try for the value."""
        occurrence = None if self.multiple else self._occurrence()
        if occurrence is None or not self.scopes.may_search(self.index):
            return
        peers = [self.scopes.text_index(other.owner) for other in self.members[:4] if other.owner != self.member.owner]
        for candidate in sorted(Candidates(self.index, peers, "", occurrence, False), key=lambda each: each.cost)[:60]:
            # With too few samples, a pattern can't be told from the data round it.
            may_be_pattern = len(self.members) > 2 and (self.scopes.are_pages or self.element is None)
            if candidate.cost < 9 and (may_be_pattern or not any(map(_is_pattern, candidate.steps))):
                yield candidate.steps

    def _occurrence(self) -> Occurrence | None:
        _, box, value = self.member
        if self.field.attribute:
            holder = None if self.element == self.index.root else self.element
            return Occurrence(holder, value, value, self.field.attribute)
        first = box.first_text.node if box.size else None
        number = self.index.chunk_numbers.get(first) if isinstance(first, Text) else None
        if number is None:
            return next(iter(find_occurrences(self.index, value)), None)
        holder = next(iter(self.index.ancestors(box.nodes()[0])), None)
        chunk = self.index.chunks[number] if box.node else None
        return Occurrence(holder, value, text_of(holder.children if holder else self.index.tops), None, chunk, number)


def _is_pattern(step: Locator) -> bool:
    return isinstance(step, ByRegex | ByPattern) or (isinstance(step, ByPath) and "=" in (step.xpath or ""))


def _element_holding_only(member: Member) -> Element | None:
    """The element whose whole text is the member's value."""
    element = member.box.element
    if element is None or len(element.text) >= 20 * len(member.value) + 400:
        return None
    return element if text_of(element.children) == member.value else None
