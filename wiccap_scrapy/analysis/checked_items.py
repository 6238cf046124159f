"""Chooses the Item for a clicked value, and holds it to what the list's other Records show in the same place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.counterparts import Counterpart, Entry, Field, varied
from wiccap_scrapy.analysis.item_ranking import Sample, rank_item
from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.occurrences import Occurrence, selected_occurrence
from wiccap_scrapy.analysis.regexes import regexes_for
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import exact_signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.rule.model import ByPath, ByRegex, FirstOf, Locator, Node

_RANKED_ON = 12
_CHECKED_ON = 60
_CONTENDERS = 40
_COMBINED = 6
_LAYOUTS = 3
_LABELLED = frozenset({"by_label", "by_text_before"})


class _Case(NamedTuple):
    """A Record, with what an Item should give in it."""

    entry: Entry
    known: Counterpart
    is_exact: bool = True  # Or else the value is only known to be a part of the text.

    def accepts(self, values: Sequence[str]) -> bool:
        value, text = compact(values[0]) if values else "", compact(self.known.text)
        if self.known.element:
            return value == text if self.is_exact else value in text
        return not value or not (self.known.is_absent or value in self.known.others)

    def sample(self) -> Sample | None:
        index, (element, text, *_) = self.entry.index, self.known
        if element is None:
            return Sample(index, ())
        occurrence = selected_occurrence(index, element, text) if self.is_exact else None
        return Sample(index, (occurrence.value,), (occurrence,)) if occurrence else None


def checked_item(name: str, entry: Entry, element: Element, at: Occurrence, others: Sequence[Entry]) -> Node | None:
    """Return the best ranked of the Items for an occurrence in `element` that are wrong in the fewest other Records."""
    sample, others = Sample(entry.index, (at.value,), (at,)), varied(others, _CHECKED_ON)
    indexes = [each.index for each in others[:_RANKED_ON]]
    ranked = rank_item(name, [sample], indexes)
    if not ranked:
        return None
    field = Field(entry, element)
    # Among rows that are built alike, a label says more than a place does.
    if len(field.twins) > 1 and not _LABELLED.isdisjoint(ranked[0].features):
        return ranked[0].node
    cases = [_Case(entry, Counterpart(element, at.value)), *_cases(field, at, others)]

    def faults(item: Node) -> list[_Case]:
        found = read_values(item, [case.entry.index.scope for case in cases])
        return [case for case, values in zip(cases, found, strict=True) if not case.accepts(values)]

    def best_of(items: Sequence[Node]) -> list[Node]:
        judged = ((faults(item), item) for item in dict.fromkeys(items))
        return [item for wrong, item in sorted(judged, key=lambda each: len(each[0])) if cases[0] not in wrong]

    if not faults(ranked[0].node):
        return ranked[0].node
    items = best_of([*(each.node for each in ranked[:_CONTENDERS]), *_last_resorts(name, entry, element, at)])
    for _ in range(_LAYOUTS - 1):
        samples = [each for case in faults(items[0]) if (each := case.sample())]
        if not samples:
            break
        more = [each.node for each in rank_item(name, [sample, *samples[:3]], indexes)[:_COMBINED]]
        items = best_of([*items[:_COMBINED], *more])
        if missed := [each for each in samples if each.values][:1]:
            seconds = [each.node for each in rank_item(name, missed, indexes)[:_CONTENDERS]]
            items = best_of([*items, *_combined(items[:2], seconds)])
    return items[0]


def _cases(field: Field, at: Occurrence, others: Sequence[Entry]) -> Iterator[_Case]:
    whole = text_of(field.element.children)
    before, _, after = whole.partition(at.value)
    for other in others:
        known = field.counterpart(other)
        # What was left out of the selection is the template's, if it is the same here.
        is_exact = known.text.startswith(before) and known.text.endswith(after) and whole.count(at.value) == 1
        if whole == at.value or (is_exact and known.element):
            yield _Case(other, known._replace(text=known.text.removeprefix(before).removesuffix(after).strip()))
        else:
            yield _Case(other, known, is_exact=False)


def _last_resorts(name: str, entry: Entry, element: Element, at: Occurrence) -> Iterator[Node]:
    """Yield Items that the ranking passes over: by the value's form, a neighbour, or classes that won't last."""
    own = Selectors(entry.index).describe(element)[0].css
    exact = ".".join(map(escape_identifier, exact_signature(element)))
    after = sum(isinstance(each, Element) and each.tag == element.tag for each in element.next_siblings)
    whole = text_of(element.children)
    cuts: list[tuple[Locator, ...]] = [()]
    if whole != at.value:
        cuts = [
            (ByRegex(each),) for each, _ in sorted(regexes_for(whole, at.value, at.start), key=lambda pair: pair[1])[:3]
        ]
    for css in (f"{own}:not(:only-of-type)", f"{own}:nth-last-of-type({after + 1})", exact):
        yield from (Node("Item", name, (ByPath(css=css), *cut)) for cut in cuts)
    if element.attr("class"):
        yield from (Node("Item", name, (ByPath(css=f"{exact}:not(:only-of-type)"), *cut)) for cut in cuts)


def _combined(firsts: Sequence[Node], seconds: Sequence[Node]) -> Iterator[Node]:
    """Yield Items with two choices, as for a price that a sale lays out in another way."""
    for first in firsts:
        for second in seconds:
            if first.steps and second.steps and first.type == second.type:
                for pair in ((first, second), (second, first)):
                    yield replace(first, steps=(FirstOf(tuple(choice for each in pair for choice in _choices(each))),))


def _choices(item: Node) -> tuple[tuple[Locator, ...], ...]:
    match item.steps:
        case [FirstOf(choices)]:
            return choices
    return (tuple(locators_of(item)),)
