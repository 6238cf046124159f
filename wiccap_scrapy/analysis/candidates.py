"""Lists the ways to locate one occurrence of a value, each with a cost that says how easily it would break."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from turbohtml import Element, Text

from wiccap_scrapy.analysis.delimiters import delimiters_for
from wiccap_scrapy.analysis.label_xpaths import xpaths_from_text
from wiccap_scrapy.analysis.labels import MAX_LABEL_LENGTH, column_headers, labels_before
from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.regexes import regexes_for
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.labels import split_at_colon, strip_colons
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex, Locator, Pattern

_SELECTORS_PER_ELEMENT = 14
_MAX_PATTERN_SOURCE = 20_000


@dataclass(frozen=True)
class Candidate:
    steps: tuple[Locator, ...]
    cost: float
    reason: str
    type: str | None = None

    @property
    def is_by_label(self) -> bool:
        """Whether it starts from a label that is marked up as one, and not from just any text."""
        return bool(self.steps) and isinstance(self.steps[0], ByLabel) and self.cost < 2.2

    def then(self, step: Locator, cost: float) -> "Candidate":
        return replace(self, steps=(*self.steps, step), cost=self.cost + cost)


class Candidates:
    def __init__(
        self, index: TextIndex, others: Sequence[TextIndex], field: str, occurrence: Occurrence, multiple: bool
    ) -> None:
        self.index = index
        self.others = others
        self.occurrence = occurrence
        self.multiple = multiple
        self.selectors = Selectors(index, field, occurrence.value)

    def __iter__(self) -> Iterator[Candidate]:
        occurrence = self.occurrence
        holders = self._holders()
        if occurrence.attribute:
            yield from self._attribute(holders)
            return
        containers = [*holders, *self._labelled(), *self._text_nodes(holders)]
        by_text: dict[str, list[Candidate]] = {}
        for candidate in containers:
            texts = self._texts(candidate)
            if compact(occurrence.value) in map(compact, texts):
                yield candidate
            elif texts and occurrence.value in texts[0] and len(texts[0]) < 3000:
                by_text.setdefault(texts[0], []).append(candidate)
        for text, sharing in by_text.items():
            yield from self._by_regex(sorted(sharing, key=lambda candidate: candidate.cost)[:3], text)
        if not occurrence.is_whole:
            yield from self._patterns(holders)

    def _texts(self, candidate: Candidate) -> list[str]:
        try:
            return [found.text() for found in compile_locators(candidate.steps).find(self.index.scope, self.multiple)]
        except (PageError, ValueError):
            return []

    def _holders(self) -> list[Candidate]:
        """Return candidates for the value's element, and for those round it that add no text."""
        holder, index = self.occurrence.holder, self.index
        found = []
        if not isinstance(index.scope, WholePage) and not (holder and self.occurrence.attribute):
            found.append(Candidate((), 1.7 if holder else 0.8, "the whole Record"))
        if holder is None:
            return found
        wrappers = [holder]
        for above in [] if self.occurrence.attribute or self.multiple else index.ancestors(holder)[:4]:
            if text_of(above.children) != self.occurrence.text:
                break
            wrappers.append(above)
        for element in wrappers:
            found += self._paths(element)[: _SELECTORS_PER_ELEMENT if element == holder else 5]
        return found

    def _paths(self, element: Element) -> list[Candidate]:
        tree, paths = self.index.tree, []
        for selector in self.selectors.for_element(element):
            css = Css(selector.css)
            if self.multiple or css.select(tree, every=False) == [element]:
                matches = css.select(tree)
                if element in matches:
                    cost = selector.cost + 0.9 if len(matches) > 1 and not self.multiple else selector.cost
                    paths.append(Candidate((ByPath(css=selector.css),), cost, selector.reason))
            if len(paths) >= (150 if self.multiple else 3 * _SELECTORS_PER_ELEMENT):
                break
        if self.multiple:
            return paths
        alike = [other for other in self.index.elements if other.tag == element.tag]
        if element.tag.isalnum() and element in alike:
            place, cost = alike.index(element) + 1, 4.2 if len(alike) < 12 else 7.0
            paths.append(Candidate((ByPath(xpath=f"(.//{element.tag})[{place}]"),), cost, "its position"))
            if place == len(alike) > 1:
                paths.append(Candidate((ByPath(xpath=f"(.//{element.tag})[last()]"),), cost + 0.1, "its position"))
        return _varied(sorted(paths, key=lambda candidate: candidate.cost))

    def _labelled(self) -> Iterator[Candidate]:
        occurrence, index = self.occurrence, self.index
        labels = [(text, 0.9 + cost) for text, _, cost in labels_before(index, occurrence.first_chunk, self.others, 3)]
        labels += [(text, 0.9) for text in column_headers(occurrence.holder) if len(text) <= MAX_LABEL_LENGTH]
        if occurrence.chunk and (
            lead := split_at_colon(collapse(occurrence.chunk.data).partition(occurrence.value)[0])
        ):
            labels.append((lead.label, 0.8))
        for text, cost in labels:
            label = strip_colons(text)
            if label and compact(label) != compact(occurrence.value):
                candidate = Candidate((ByLabel(label),), cost, f"the label {label!r}")
                yield candidate
                if occurrence.holder and occurrence.is_whole:
                    yield candidate.then(ByPath(css=self.selectors.describe(occurrence.holder)[0].css), 1.0)
                elif occurrence.chunk and occurrence.stands_alone:
                    yield candidate.then(ByPath(xpath="text()"), 1.0)
        target = occurrence.chunk if occurrence.chunk and not occurrence.is_whole else occurrence.holder
        for xpath, cost, text in xpaths_from_text(index, occurrence, target, self.others) if target else ():
            yield Candidate((ByPath(xpath=xpath),), cost, f"the text {text!r} before it")

    def _text_nodes(self, holders: list[Candidate]) -> Iterator[Candidate]:
        chunk, occurrence = self.occurrence.chunk, self.occurrence
        if chunk is None or compact(chunk.data) == compact(occurrence.text):
            return
        siblings = list(occurrence.holder.children) if occurrence.holder else self.index.tops
        texts = [node for node in siblings if isinstance(node, Text) and node.data.strip(" \t\n")]
        if chunk not in texts:
            return
        place = texts.index(chunk) + 1
        xpath = "text()" if place == 1 or self.multiple else f"text()[normalize-space()][{place}]"
        xpaths = [(xpath, 0.9 if place == 1 else 1.7)]
        if place == len(texts) > 1:
            xpaths.append(("text()[normalize-space()][last()]", 1.6))
        before = [node for node in siblings[: siblings.index(chunk)] if isinstance(node, Element)]
        if before and before[-1].tag.isalnum():
            count = sum(node.tag == before[-1].tag for node in before)
            xpaths.append((f"{before[-1].tag}[{count}]/following-sibling::text()[1]", 1.2 + 0.3 * min(count, 4)))
        for holder in _own(holders, occurrence)[:5]:
            yield from (holder.then(ByPath(xpath=xpath), cost) for xpath, cost in xpaths)

    def _attribute(self, holders: list[Candidate]) -> Iterator[Candidate]:
        occurrence = self.occurrence
        for holder in holders:
            path = holder.steps[0] if holder.steps else ByPath()
            assert isinstance(path, ByPath)
            if occurrence.address_type:
                yield replace(holder, type=occurrence.address_type, cost=holder.cost - 0.3)
                continue
            candidate = replace(holder, steps=(replace(path, attr=occurrence.attribute),), cost=holder.cost + 1.0)
            if occurrence.is_whole:
                yield candidate
            elif holder in holders[:2]:
                yield from self._by_regex([replace(candidate, cost=candidate.cost + 0.8)], occurrence.text)

    def _by_regex(self, containers: list[Candidate], text: str) -> Iterator[Candidate]:
        for expression, cost in regexes_for(text, self.occurrence.value):
            for container in containers:
                yield container.then(ByRegex(expression), 1.5 + cost + min(len(text) / 300, 1.5))

    def _patterns(self, holders: list[Candidate]) -> Iterator[Candidate]:
        occurrence = self.occurrence
        source = (
            Within(self.index.tree.page, occurrence.holder).source() if occurrence.holder else self.index.scope.source()
        )
        if len(source) > _MAX_PATTERN_SOURCE or self.multiple:
            return
        for begin, end, cost in delimiters_for(source, occurrence.value):
            for holder in _own(holders, occurrence)[:2]:
                for repeat in range(1, 5 if begin else 2):
                    step = ByPattern(Pattern(begin, repeat), Pattern(end))
                    yield replace(holder.then(step, 1.3 + cost + 0.5 * (repeat - 1)), reason="the tags round it")


def _own(holders: list[Candidate], occurrence: Occurrence) -> list[Candidate]:
    return [holder for holder in holders if holder.steps or occurrence.holder is None]


def _varied(paths: list[Candidate]) -> list[Candidate]:
    """Reorder paths so that other kinds move up, since cheap selectors tend to share one weakness."""
    seen: Counter[str] = Counter()
    ranks = {}
    for path in paths:
        seen[path.reason] += 1
        ranks[path] = path.cost + 0.5 * seen[path.reason]
    return sorted(paths, key=ranks.__getitem__)
