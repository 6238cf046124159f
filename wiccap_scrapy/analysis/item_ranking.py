"""Ranks the candidates for an Item by how they do on the examples, and on other Records and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import exp, sqrt
from os.path import commonprefix
from statistics import fmean

from wiccap_scrapy.analysis.candidates import Candidate, Candidates
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.json_paths import json_paths_to
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import Context, TextIndex, compact
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, ByPath, Node

_MAX_OCCURRENCES = 10
_MAX_PARTIAL_OCCURRENCES = 3
_TRIALS_PER_OCCURRENCE = 46
_A_MISS = 0.25  # What a miss is worth, where a value like the examples is worth 1 and a stray one less than this.


@dataclass(frozen=True)
class Sample:
    """A scope with the values that it must give. With none, it must give nothing."""

    index: TextIndex
    values: tuple[str, ...]
    occurrences: tuple[Occurrence, ...] = ()  # Where the first value stands, if that is known.


@dataclass(frozen=True)
class Ranked:
    node: Node
    score: float
    reason: str
    cost: float
    accuracy: float  # On the samples.
    found: tuple[tuple[str, ...], ...]  # In each of the other scopes.


def rank_item(
    name: str, samples: Sequence[Sample], others: Sequence[TextIndex] = (), multiple: bool = False
) -> list[Ranked]:
    """Return Items that give the samples' values, best first, judged also by what they give in `others`."""
    return _Ranking(name, samples, others, multiple).ranked()


@dataclass
class _Trial:
    candidate: Candidate
    occurrence: Occurrence | None
    node: Node
    accuracy: float
    found: tuple[tuple[str, ...], ...] = ()


class _Ranking:
    def __init__(self, name: str, samples: Sequence[Sample], others: Sequence[TextIndex], multiple: bool) -> None:
        self.name = name
        self.samples = samples
        self.others = others
        self.multiple = multiple
        self.examples = [value for sample in samples for value in sample.values][:6]
        self.wanted = [
            Counter(compact(self._as_spelled(sample, value)) for value in sample.values) for sample in samples
        ]
        self.known = {compact(value) for value in self.examples}
        self._worth: dict[tuple[int, str, Context | None, bool], float] = {}

    def _as_spelled(self, sample: Sample, value: str) -> str:
        if sample.occurrences or compact(value) in sample.index.text:
            return value
        return next((occurrence.value for occurrence in find_occurrences(sample.index, value)), value)

    def ranked(self) -> list[Ranked]:
        trials: dict[Node, _Trial] = {}
        for sample in [sample for sample in self.samples if sample.values][:3]:
            for trial in self._trials(sample):
                trials.setdefault(trial.node, trial)
            if any(trial.accuracy == 1 and trial.candidate.cost < 4 for trial in trials.values()):
                break
        best = max((trial.accuracy for trial in trials.values()), default=0)
        kept = [trial for trial in trials.values() if trial.accuracy >= best - 0.15]
        for trial in kept:
            trial.found = tuple(read_values(trial.node, (other.scope for other in self.others)))
        votes = self._votes(kept)
        # What several others all lack is data that looks like a label. One other may just lack the row.
        labelled = {t.occurrence for t in kept if t.candidate.is_by_label and (any(t.found) or len(self.others) < 2)}
        judged = (self._judge(trial, votes, trial.occurrence in labelled) for trial in kept)
        return sorted(judged, key=lambda ranked: -ranked.score)

    def _trials(self, sample: Sample) -> Iterator[_Trial]:
        index, value = sample.index, sample.values[0]
        found = sample.occurrences or find_occurrences(index, value)
        alone = [each for each in found if each.stands_alone]
        partial = [each for each in found if not each.stands_alone]
        partial.sort(key=lambda each: (bool(each.attribute), len(each.text)))
        for occurrence in alone[:_MAX_OCCURRENCES] + partial[: 1 if len(alone) > 2 else _MAX_PARTIAL_OCCURRENCES]:
            yield from islice(self._trials_at(occurrence, sample), None if self.multiple else _TRIALS_PER_OCCURRENCE)
        page = index.scope.page
        may_be_in_json = page.kind == "json" or not alone or "ld+json" in page.source
        if may_be_in_json and not sample.occurrences and isinstance(index.scope, WholePage):
            for path in islice(json_paths_to(index.scope, value), 6):
                cost = 1.6 + 0.3 * path.count(".") + path.count("[")
                if trial := self._try(Candidate((ByJson(path),), cost, "the page's embedded data"), None, sample):
                    yield trial

    def _trials_at(self, occurrence: Occurrence, sample: Sample) -> Iterator[_Trial]:
        peers = [*self.others, *(other.index for other in self.samples if other.index is not sample.index)]
        candidates = Candidates(sample.index, peers, self.name, occurrence, self.multiple)
        for candidate in sorted(candidates, key=lambda each: each.cost)[:400]:
            if trial := self._try(candidate, occurrence, sample):
                yield trial

    def _try(self, candidate: Candidate, occurrence: Occurrence | None, source: Sample) -> _Trial | None:
        node = Node("Item", self.name, candidate.steps, type=candidate.type, multiple=self.multiple)
        accuracy = []
        ordered = sorted(zip(self.samples, self.wanted, strict=True), key=lambda pair: pair[0] is not source)
        found = read_values(node, [sample.index.scope for sample, _ in ordered])
        for (sample, wanted), values in zip(ordered, found, strict=True):
            if candidate.type:
                wanted = Counter(compact(_absolute(sample.index, value)) for value in sample.values)
            accuracy.append(_f1(values, wanted))
            if sample is source and not accuracy[-1]:
                return None
        return _Trial(candidate, occurrence, node, fmean(accuracy))

    def _votes(self, trials: list[_Trial]) -> list[dict[tuple[str, ...], float]]:
        """Weigh the values found in each other scope. One that several places agree on is more likely meant."""
        votes = []
        for number in range(len(self.others)):
            weights: dict[tuple[str, ...], dict[Occurrence | None, float]] = defaultdict(dict)
            for trial in trials:
                if values := trial.found[number]:
                    by_occurrence = weights[values]
                    by_occurrence[trial.occurrence] = max(
                        by_occurrence.get(trial.occurrence, 0), exp(-trial.candidate.cost / 2)
                    )
            totals = {values: sum(by_occurrence.values()) for values, by_occurrence in weights.items()}
            votes.append({values: total / max(totals.values()) for values, total in totals.items()})
        return votes

    def _judge(self, trial: _Trial, votes: list[dict[tuple[str, ...], float]], is_labelled: bool) -> Ranked:
        candidate, found = trial.candidate, trial.found
        score, reason = 30 * trial.accuracy - 0.55 * candidate.cost, f"Anchored on {candidate.reason}"
        if found:
            context = trial.occurrence.context if trial.occurrence else None
            worth = (
                fmean(self._worth_of(number, value, context, is_labelled) for value in values[:8])
                if values
                else _A_MISS
                for number, values in enumerate(found)
            )
            support = (vote.get(values, 0.3) for vote, values in zip(votes, found, strict=True))
            score += 10 * fmean(worth) + 1.5 * fmean(support)
            if not is_labelled and all(compact(value) in self.known for values in found for value in values):
                score -= 1.2  # The same everywhere, as a menu entry would be.
            reason += f"; has a value in {sum(map(bool, found))} of {len(found)} tried"
        return Ranked(trial.node, score, reason, candidate.cost, trial.accuracy, found)

    def _worth_of(self, number: int, value: str, context: Context | None, is_labelled: bool) -> float:
        key = (number, value, context, is_labelled)
        if key not in self._worth:
            index = self.others[number]
            examples = [_absolute(index, each) for each in self.examples] if "://" in value else self.examples
            worth = max(likeness(value, example) for example in examples)
            worth *= _context_fit(index, value, context, is_labelled)
            self._worth[key] = min(worth, 0.8) if compact(value) in self.known and not is_labelled else worth
        return self._worth[key]


def _f1(values: Sequence[str], wanted: Counter[str]) -> float:
    right = (Counter(map(compact, values)) & wanted).total()
    return 2 * right / (len(values) + wanted.total()) if values or wanted else 1.0


def _context_fit(index: TextIndex, value: str, context: Context | None, is_labelled: bool) -> float:
    """Return how well the surroundings of a value in another scope match the example's, from 0 to 1."""
    contexts = [index.context(*span) for span in islice(index.occurrences(value), 40)] if context else []
    if not context or not contexts:
        return 1 if "://" in value else 0.85
    fit = 0.6 + 0.4 * max(_agreement(context, other) for other in contexts)
    if is_labelled and not any(other.text_before[-4:] == context.text_before[-4:] for other in contexts):
        is_marked = context.text_before.endswith(COLONS) or context.tags_before & {"/th", "/dt"}
        fit *= 0.2 if is_marked or context.text_before in index.text else 0.6
    return fit


def _agreement(first: Context, second: Context) -> float:
    def tags(one: frozenset[str], other: frozenset[str]) -> float:
        return len(one & other) / len(one | other) if one | other else 1.0

    before = len(commonprefix([first.text_before[::-1], second.text_before[::-1]])) / max(len(first.text_before), 1)
    after = len(commonprefix([first.text_after, second.text_after])) / max(len(first.text_after), 1)
    around = tags(first.tags_before, second.tags_before) + tags(first.tags_after, second.tags_after)
    return 0.3 * around + 0.25 * sqrt(before) + 0.15 * sqrt(after)


def _absolute(index: TextIndex, address: str) -> str:
    try:
        return index.scope.page.absolute(address)
    except ValueError:
        return address


def best_item(
    name: str, samples: Sequence[Sample], others: Sequence[TextIndex] = (), multiple: bool = False
) -> Ranked | None:
    """Return the best Item. If a list's values stand in unrelated places, it joins a selector for each."""
    best = next(iter(rank_item(name, samples, others, multiple)), None)
    if best is None or best.accuracy == 1 or not multiple:
        return best
    first = next(sample for sample in samples if sample.values)
    parts = [css for value in first.values[:8] if (css := _css_for_only(name, first.index, value, others))]
    if not parts:
        return best
    node = replace(best.node, steps=(ByPath(css=", ".join(dict.fromkeys(parts))),))
    accuracy = _f1(next(read_values(node, [first.index.scope])), Counter(map(compact, first.values)))
    if accuracy <= best.accuracy:
        return best
    found = tuple(read_values(node, (other.scope for other in others)))
    return Ranked(node, best.score, "One selector for each value", best.cost, accuracy, found)


def _css_for_only(name: str, index: TextIndex, value: str, others: Sequence[TextIndex]) -> str | None:
    """Return a well-ranked CSS selector that gives this value and no other."""
    ranked = rank_item(name, [Sample(index, (value,))], others)
    for each in ranked:
        match each.node.steps:
            case [ByPath(css=str(css), attr=None)] if each.score > ranked[0].score - 2:
                if len(next(read_values(replace(each.node, multiple=True), [index.scope]))) == 1:
                    return css
    return None
