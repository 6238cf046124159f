"""Lists the ways to locate one occurrence of a value, each with a cost that says how easily it would break."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from turbohtml import Element, Text

from wiccap_scrapy.analysis.delimiters import delimiters_for
from wiccap_scrapy.analysis.label_xpaths import xpaths_from_text
from wiccap_scrapy.analysis.labels import MAX_LABEL_LENGTH, column_headers, labels_before
from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.regexes import regexes_for, splitting_regexes
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.shapes import broad_kind
from wiccap_scrapy.analysis.structured_data import NamedValue
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.labels import split_at_colon, strip_colons
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex, Locator, Pattern
from wiccap_scrapy.rule.writer import NOT_IN_XML

_SELECTORS_PER_ELEMENT = 14
_MAX_REGEX_TEXT = 3000
_MAX_PATTERN_SOURCE = 20_000


class _Cost:
    """What each kind of step adds, on the scale of `Selector.cost`. It orders the search, and the model weighs it."""

    WHOLE_RECORD = 0.8
    RECORD_ROUND_IT = 1.7
    ROUND_A_NUMBER = 0.6  # On another page, the wrapper may also hold an old price or a unit.
    LABEL = 0.9
    LEADING_LABEL = 0.8
    MARKED_LABEL = 2.2  # A label below this is marked up as one.
    AMBIGUOUS = 0.9
    AMONG_FEW = 4.2
    AMONG_MANY = 7
    FROM_THE_END = 0.1
    FIRST_TEXT = 0.9
    LAST_TEXT = 1.6
    LATER_TEXT = 1.7
    TEXT_AFTER_TAG = 1.2
    EACH_TAG = 0.3
    ADDRESS = -0.3
    PART_OF_ATTRIBUTE = 0.8
    REGEX = 1.5
    PATTERN = 1.3


@dataclass(frozen=True)
class Candidate:
    steps: tuple[Locator, ...]
    cost: float
    reason: str
    type: str | None = None
    is_ambiguous: bool = False  # Its selector matches later elements too.
    named: NamedValue | None = None  # What it reads in the page's structured data.

    @property
    def is_by_label(self) -> bool:
        """Whether it starts from a label that is marked up as one, and not from just any text."""
        return bool(self.steps) and isinstance(self.steps[0], ByLabel) and self.cost < _Cost.MARKED_LABEL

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
            elif texts and occurrence.value in texts[0] and len(texts[0]) < _MAX_REGEX_TEXT:
                by_text.setdefault(texts[0], []).append(candidate)
        for text, sharing in by_text.items():
            yield from self._by_regex(sorted(sharing, key=lambda candidate: candidate.cost)[:3], text)
        if not occurrence.is_whole and occurrence.start in (None, occurrence.text.find(occurrence.value)):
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
            found.append(Candidate((), _Cost.RECORD_ROUND_IT if holder else _Cost.WHOLE_RECORD, "the whole Record"))
        if holder is None:
            return found
        wrappers = []
        for above in [] if self.occurrence.attribute or self.multiple else index.ancestors(holder)[:4]:
            if text_of(above.children) != self.occurrence.text:
                break
            wrappers.append(above)
        found += self._paths(holder)[:_SELECTORS_PER_ELEMENT]
        extra = _Cost.ROUND_A_NUMBER if broad_kind(self.occurrence.value) == "numbers" else 0
        for wrapper in wrappers:
            found += (replace(path, cost=path.cost + extra) for path in self._paths(wrapper)[:5])
        return found

    def _paths(self, element: Element) -> list[Candidate]:
        tree, paths = self.index.tree, []
        for selector in self.selectors.for_element(element):
            css = Css(selector.css)
            if self.multiple or css.select(tree, every=False) == [element]:
                matches = css.select(tree)
                if element in matches:
                    is_ambiguous = len(matches) > 1 and not self.multiple
                    cost = selector.cost + _Cost.AMBIGUOUS if is_ambiguous else selector.cost
                    paths.append(Candidate((ByPath(css=selector.css),), cost, selector.reason, None, is_ambiguous))
            if len(paths) >= (150 if self.multiple else 3 * _SELECTORS_PER_ELEMENT):
                break
        if self.multiple:
            return paths
        alike = [other for other in self.index.elements if other.tag == element.tag]
        if element.tag.isalnum() and element in alike:
            place, cost = alike.index(element) + 1, _Cost.AMONG_FEW if len(alike) < 12 else _Cost.AMONG_MANY
            paths.append(Candidate((ByPath(xpath=f"(.//{element.tag})[{place}]"),), cost, "its position"))
            if place == len(alike) > 1:
                last = ByPath(xpath=f"(.//{element.tag})[last()]")
                paths.append(Candidate((last,), cost + _Cost.FROM_THE_END, "its position"))
        return _varied(sorted(paths, key=lambda candidate: candidate.cost))

    def _labelled(self) -> Iterator[Candidate]:
        occurrence, index = self.occurrence, self.index
        before = labels_before(index, occurrence.first_chunk, self.others, 3)
        labels = [(text, _Cost.LABEL + cost) for text, _, cost in before]
        labels += [(text, _Cost.LABEL) for text in column_headers(occurrence.holder) if len(text) <= MAX_LABEL_LENGTH]
        if occurrence.chunk and (
            lead := split_at_colon(collapse(occurrence.chunk.data).partition(occurrence.value)[0])
        ):
            labels.append((lead.label, _Cost.LEADING_LABEL))
        for text, cost in labels:
            label = strip_colons(text)
            if label and compact(label) != compact(occurrence.value) and not NOT_IN_XML.search(label):
                candidate = Candidate((ByLabel(label),), cost, f"the label {label!r}")
                yield candidate
                if occurrence.holder and occurrence.is_whole:
                    yield candidate.then(ByPath(css=self.selectors.describe(occurrence.holder)[0].css), 1)
                elif occurrence.chunk and occurrence.stands_alone:
                    yield candidate.then(ByPath(xpath="text()"), 1)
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
        xpaths = [(xpath, _Cost.FIRST_TEXT if place == 1 else _Cost.LATER_TEXT)]
        if place == len(texts) > 1:
            xpaths.append(("text()[normalize-space()][last()]", _Cost.LAST_TEXT))
        before = [node for node in siblings[: siblings.index(chunk)] if isinstance(node, Element)]
        if before and before[-1].tag.isalnum():
            count = sum(node.tag == before[-1].tag for node in before)
            cost = _Cost.TEXT_AFTER_TAG + _Cost.EACH_TAG * min(count, 4)
            xpaths.append((f"{before[-1].tag}[{count}]/following-sibling::text()[1]", cost))
        for holder in _own(holders, occurrence)[:5]:
            yield from (holder.then(ByPath(xpath=xpath), cost) for xpath, cost in xpaths)

    def _attribute(self, holders: list[Candidate]) -> Iterator[Candidate]:
        occurrence = self.occurrence
        for holder in holders:
            path = holder.steps[0] if holder.steps else ByPath()
            assert isinstance(path, ByPath)
            if occurrence.address_type:
                yield replace(holder, type=occurrence.address_type, cost=holder.cost + _Cost.ADDRESS)
                continue
            candidate = replace(holder, steps=(replace(path, attr=occurrence.attribute),), cost=holder.cost + 1)
            if occurrence.is_whole:
                yield candidate
            elif holder in holders[:2] and len(occurrence.text) < _MAX_REGEX_TEXT:
                part = replace(candidate, cost=candidate.cost + _Cost.PART_OF_ATTRIBUTE)
                yield from self._by_regex([part], occurrence.text)

    def _by_regex(self, containers: list[Candidate], text: str) -> Iterator[Candidate]:
        for expression in splitting_regexes(text, self.occurrence.value) if self.multiple else ():
            yield from (container.then(ByRegex(expression), _Cost.REGEX) for container in containers)
        for expression, cost in regexes_for(text, self.occurrence.value, self._start_in(text)):
            for container in containers:
                yield container.then(ByRegex(expression), _Cost.REGEX + cost + min(len(text), 450) / 300)

    def _start_in(self, text: str) -> int | None:
        """Return where a chosen occurrence stands in a text that holds its element's text, or is a part of that."""
        start, own = self.occurrence.start, self.occurrence.text
        if start is None:
            return None
        return start + text.find(own) if own in text else start - own.find(text) if text in own else -1

    def _patterns(self, holders: list[Candidate]) -> Iterator[Candidate]:
        occurrence = self.occurrence
        source = (
            Within(self.index.tree.page, occurrence.holder).source() if occurrence.holder else self.index.scope.source()
        )
        if len(source) > _MAX_PATTERN_SOURCE or self.multiple:
            return
        for begin, end, cost in delimiters_for(source, occurrence.value):
            for holder in () if NOT_IN_XML.search(begin + end) else _own(holders, occurrence)[:2]:
                for repeat in range(1, 5 if begin else 2):
                    step = ByPattern(Pattern(begin, repeat), Pattern(end))
                    candidate = holder.then(step, _Cost.PATTERN + cost + (repeat - 1) / 2)
                    yield replace(candidate, reason="the tags round it")


def _own(holders: list[Candidate], occurrence: Occurrence) -> list[Candidate]:
    return [holder for holder in holders if holder.steps or occurrence.holder is None]


def _varied(paths: list[Candidate]) -> list[Candidate]:
    """Reorder paths so that other kinds move up, since cheap selectors tend to share one weakness."""
    seen: Counter[str] = Counter()
    ranks = {}
    for path in paths:
        seen[path.reason] += 1
        ranks[path] = path.cost + seen[path.reason] / 2
    return sorted(paths, key=ranks.__getitem__)
