"""Tries the candidates for an Item on the examples, and keeps those that give them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from wiccap_scrapy.analysis.candidates import Candidate, Candidates
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.list_candidates import list_candidates
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.structured_candidates import declared_candidates, embedded_candidates
from wiccap_scrapy.analysis.text_index import TextIndex, bare, compact
from wiccap_scrapy.rule.model import ByPath, Node

_MAX_OCCURRENCES = 8
_MAX_PARTIAL_OCCURRENCES = 3
_TRIALS_PER_OCCURRENCE = 46
_NEARLY_AS_ACCURATE = 0.15
_LASTING = 4  # With an exact locator below this cost, the search ends.


@dataclass(frozen=True)
class Sample:
    """A scope with the values that it must give. With none, it must give nothing."""

    index: TextIndex
    values: tuple[str, ...]
    occurrences: tuple[Occurrence, ...] = ()  # Where the first value stands, if that is known.


@dataclass
class Trial:
    """A candidate that gave something right in the samples."""

    candidate: Candidate
    occurrence: Occurrence | None
    sample: Sample
    node: Node
    accuracy: float
    found: tuple[tuple[str, ...], ...] = ()

    @property
    def source(self) -> str:
        if self.candidate.named:
            return self.candidate.named.source
        return "text" if self.occurrence and not self.occurrence.attribute else ""

    @property
    def reads_whole_text(self) -> bool:
        steps = self.candidate.steps
        return self.source == "text" and all(isinstance(step, ByPath) and step.css for step in steps)

    @property
    def witness(self) -> object:
        """Trials with different witnesses read the value from different places."""
        return self.occurrence or (self.candidate.named and self.candidate.named.source)


class Search:
    """The search for one Item."""

    def __init__(self, name: str, samples: Sequence[Sample], others: Sequence[TextIndex], multiple: bool) -> None:
        self.name = name
        self.samples = samples
        self.others = others
        self.multiple = multiple
        self.wanted = [Counter(map(compact, sample.values)) for sample in samples]
        self.as_typed = {spelled: typed for sample in samples for spelled, typed in _other_spellings(sample)}
        self._tried: set[Node] = set()

    def trials(self) -> list[Trial]:
        """Return the most accurate trials, each with what it finds in the other scopes."""
        trials: list[Trial] = []
        for sample in [sample for sample in self.samples if sample.values][:3]:
            trials += self._trials(sample)
            if any(trial.accuracy == 1 and trial.candidate.cost < _LASTING for trial in trials):
                break
        best = max((trial.accuracy for trial in trials), default=0)
        kept = [trial for trial in trials if trial.accuracy >= best - _NEARLY_AS_ACCURATE]
        for trial in kept:
            trial.found = tuple(read_values(trial.node, (other.scope for other in self.others)))
        return kept

    def _trials(self, sample: Sample) -> list[Trial]:
        if sample.occurrences:
            return self._shown(sample, sample.occurrences)
        index = sample.index
        embedded = self._try_all(embedded_candidates(index, sample.values[0]), None, sample)
        trials = list(embedded) if index.scope.page.kind == "json" else []
        if any(trial.accuracy == 1 for trial in trials):
            return trials
        trials += self._try_all(declared_candidates(index, sample.values, self.multiple), None, sample)
        everywhere = (find_occurrences(index, value) for value in sample.values[:5])
        trials += self._shown(sample, next((found for found in everywhere if found), []))
        # Scripts are slow to search, so they are left alone if the value is plain to see.
        if not any(each.accuracy == 1 and (not each.occurrence or each.occurrence.stands_alone) for each in trials):
            trials += embedded
        return trials

    def _shown(self, sample: Sample, found: Sequence[Occurrence]) -> list[Trial]:
        """Return the trials for the places in the page's text and attributes where a value stands."""
        index = sample.index
        alone = [each for each in found if each.stands_alone]
        partial = [each for each in found if not each.stands_alone]
        partial.sort(key=lambda each: (bool(each.attribute), len(each.text)))
        chosen = alone[:_MAX_OCCURRENCES] + partial[: 1 if len(alone) > 2 else _MAX_PARTIAL_OCCURRENCES]
        peers = [*self.others, *(other.index for other in self.samples if other.index is not index)]
        shown: list[Trial] = []
        for occurrence in chosen[:3] if self.multiple else chosen:
            candidates = sorted(Candidates(index, peers, self.name, occurrence, self.multiple), key=lambda c: c.cost)
            trials = self._try_all(candidates[:400], occurrence, sample)
            shown += islice(trials, None if self.multiple else _TRIALS_PER_OCCURRENCE)
        if self.multiple:
            shown += self._try_all(list_candidates(index, self.name, sample.values), next(iter(alone), None), sample)
        return shown

    def _try_all(self, candidates: Iterable[Candidate], at: Occurrence | None, source: Sample) -> Iterator[Trial]:
        """Yield a trial for each new candidate that gives something right in the sample that it was made from."""
        for candidate in candidates:
            node = Node("Item", self.name, candidate.steps, type=candidate.type, multiple=self.multiple)
            if node not in self._tried and (accuracy := self._accuracy(node, source)):
                self._tried.add(node)
                yield Trial(candidate, at, source, node, accuracy)

    def _accuracy(self, node: Node, source: Sample) -> float:
        accuracy = []
        ordered = sorted(zip(self.samples, self.wanted, strict=True), key=lambda pair: pair[0] is not source)
        found = read_values(node, [sample.index.scope for sample, _ in ordered])
        for (sample, wanted), values in zip(ordered, found, strict=True):
            if node.type:
                wanted = Counter(compact(absolute(sample.index, value)) for value in sample.values)
            accuracy.append(f1([self.as_typed.get(compact(value), value) for value in values], wanted))
            if sample is source and not accuracy[-1]:
                return 0
        return fmean(accuracy)


def _other_spellings(sample: Sample) -> Iterator[tuple[str, str]]:
    """Yield the page's spellings, in compact form, of each value that was typed otherwise, with the value."""
    index = sample.index
    for value in () if sample.occurrences else sample.values:
        if compact(value) not in index.text:
            spellings = [each.value for each in find_occurrences(index, value)[:1]]
            declared = (each.named for each in declared_candidates(index, [value], multiple=False))
            spellings += [text for named in declared if named for text in named.values if bare(text) == bare(value)]
            yield from ((compact(text), value) for text in spellings)


def f1(values: Sequence[str], wanted: Counter[str]) -> float:
    """Return the F1 of some values against the wanted ones, which are in compact form."""
    right = (Counter(map(compact, values)) & wanted).total()
    return 2 * right / (len(values) + wanted.total()) if values or wanted else 1


def absolute(index: TextIndex, address: str) -> str:
    """Return an address as a Link Item gives it, or as it is if it is no valid one."""
    try:
        return index.scope.page.absolute(address)
    except ValueError:
        return address
