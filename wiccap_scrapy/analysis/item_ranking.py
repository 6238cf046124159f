"""Ranks the candidates for an Item by how they do on the examples, and on other Records and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import exp, sqrt
from os.path import commonprefix
from statistics import fmean

from wiccap_scrapy.analysis.candidates import Candidate, Candidates
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.json_paths import json_paths_to
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import Context, TextIndex, compact
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, ByPath, Node

_MAX_SPOTS = 10
_MAX_PARTIAL_SPOTS = 3
_TRIED_A_SPOT = 45
_A_MISS = 0.25  # What a miss is worth, where a value like the examples is worth 1 and a stray one less than this.


@dataclass(frozen=True)
class Sample:
    """A scope with the values that it must give. With none, it must give nothing."""

    surface: TextIndex
    values: tuple[str, ...]
    spots: tuple[Occurrence, ...] = ()  # Where the first value stands, if that is known.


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
    """The best comes first. The list is empty if no locator gives an example's value."""
    return _Ranking(name, samples, others, multiple).ranked()


@dataclass
class _Trial:
    candidate: Candidate
    spot: Occurrence | None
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
        if sample.spots or compact(value) in sample.surface.text:
            return value
        return next((spot.value for spot in find_occurrences(sample.surface, value)), value)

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
            trial.found = tuple(read_values(trial.node, self.others))
        votes = self._votes(kept)
        # What several others all lack is data that looks like a label. One other may just lack the row.
        labelled = {t.spot for t in kept if t.candidate.is_by_label and (any(t.found) or len(self.others) < 2)}
        return sorted(
            (self._judge(trial, votes, trial.spot in labelled) for trial in kept), key=lambda ranked: -ranked.score
        )

    def _trials(self, sample: Sample) -> Iterator[_Trial]:
        surface, value = sample.surface, sample.values[0]
        spots = list(sample.spots or find_occurrences(surface, value))
        alone = [spot for spot in spots if spot.is_whole or spot.is_whole_chunk]
        partial = sorted(
            (spot for spot in spots if spot not in alone), key=lambda spot: (bool(spot.attribute), len(spot.text))
        )
        peers = [*self.others, *(other.surface for other in self.samples if other.surface is not surface)]
        for spot in alone[:_MAX_SPOTS] + partial[: 1 if len(alone) > 2 else _MAX_PARTIAL_SPOTS]:
            candidates = sorted(Candidates(surface, peers, self.name, spot, self.multiple), key=lambda each: each.cost)
            trials = filter(None, (self._try(candidate, spot, sample) for candidate in candidates[:400]))
            for count, trial in enumerate(trials):
                yield trial
                if count >= _TRIED_A_SPOT and not self.multiple:
                    break
        if (
            not sample.spots
            and isinstance(surface.scope, WholePage)
            and (surface.scope.page.kind == "json" or not alone or "ld+json" in surface.scope.page.source)
        ):
            for path in list(json_paths_to(surface.scope, value))[:6]:
                candidate = Candidate(
                    (ByJson(path),), 1.6 + 0.3 * path.count(".") + path.count("["), "the page's embedded data"
                )
                yield from filter(None, [self._try(candidate, None, sample)])

    def _try(self, candidate: Candidate, spot: Occurrence | None, source: Sample) -> _Trial | None:
        node = Node("Item", self.name, candidate.steps, type=candidate.type, multiple=self.multiple)
        accuracy = []
        ordered = sorted(zip(self.samples, self.wanted, strict=True), key=lambda pair: pair[0] is not source)
        for (sample, wanted), values in zip(
            ordered, read_values(node, [sample.surface for sample, _ in ordered]), strict=True
        ):
            if candidate.type:
                wanted = Counter(compact(_absolute(sample.surface, value)) for value in sample.values)
            right = (Counter(map(compact, values)) & wanted).total()
            if sample is source and not right:
                return None
            accuracy.append(2 * right / (len(values) + wanted.total()) if values or wanted else 1.0)
        return _Trial(candidate, spot, node, fmean(accuracy))

    def _votes(self, trials: list[_Trial]) -> list[dict[tuple[str, ...], float]]:
        """A value that several places on a page agree on is more likely the one that is meant."""
        votes = []
        for index in range(len(self.others)):
            weights: dict[tuple[str, ...], dict[Occurrence | None, float]] = defaultdict(dict)
            for trial in trials:
                if values := trial.found[index]:
                    by_spot = weights[values]
                    by_spot[trial.spot] = max(by_spot.get(trial.spot, 0), exp(-trial.candidate.cost / 2))
            totals = {values: sum(by_spot.values()) for values, by_spot in weights.items()}
            votes.append({values: total / max(totals.values()) for values, total in totals.items()})
        return votes

    def _judge(self, trial: _Trial, votes: list[dict[tuple[str, ...], float]], is_labelled: bool) -> Ranked:
        candidate, found = trial.candidate, trial.found
        score, reason = 30 * trial.accuracy - 0.55 * candidate.cost, f"Anchored on {candidate.reason}"
        if found:
            context = trial.spot.context if trial.spot else None
            worth = (
                fmean(self._worth_of(index, value, context, is_labelled) for value in values[:8]) if values else _A_MISS
                for index, values in enumerate(found)
            )
            score += 10 * fmean(worth) + 1.5 * fmean(
                vote.get(values, 0.3) for vote, values in zip(votes, found, strict=True)
            )
            if not is_labelled and all(compact(value) in self.known for values in found for value in values):
                score -= 1.2  # The same everywhere, as a menu entry would be.
            reason += f"; has a value in {sum(map(bool, found))} of {len(found)} tried"
        return Ranked(trial.node, score, reason, candidate.cost, trial.accuracy, found)

    def _worth_of(self, index: int, value: str, context: Context | None, is_labelled: bool) -> float:
        key = (index, value, context, is_labelled)
        if key not in self._worth:
            surface = self.others[index]
            worth = max(
                likeness(value, _absolute(surface, example) if "://" in value else example) for example in self.examples
            )
            contexts = [surface.context(*span) for span in surface.occurrences(value)][:40] if context else []
            if context and contexts:
                worth *= 0.6 + 0.4 * max(_agreement(context, other) for other in contexts)
                if is_labelled and not any(other.text_before[-4:] == context.text_before[-4:] for other in contexts):
                    is_marked = context.text_before.endswith(":") or context.tags_before & {"/th", "/dt"}
                    worth *= 0.2 if is_marked or context.text_before in surface.text else 0.6
            else:
                worth *= 1 if "://" in value else 0.85
            self._worth[key] = min(worth, 0.8) if compact(value) in self.known and not is_labelled else worth
        return self._worth[key]


def _agreement(first: Context, second: Context) -> float:
    def tags(one: frozenset[str], other: frozenset[str]) -> float:
        return len(one & other) / len(one | other) if one | other else 1.0

    before = len(commonprefix([first.text_before[::-1], second.text_before[::-1]])) / max(len(first.text_before), 1)
    after = len(commonprefix([first.text_after, second.text_after])) / max(len(first.text_after), 1)
    around = tags(first.tags_before, second.tags_before) + tags(first.tags_after, second.tags_after)
    return 0.3 * around + 0.25 * sqrt(before) + 0.15 * sqrt(after)


def _absolute(surface: TextIndex, address: str) -> str:
    try:
        return surface.scope.page.absolute(address)
    except ValueError:
        return address


def best_item(
    name: str, samples: Sequence[Sample], others: Sequence[TextIndex] = (), multiple: bool = False
) -> Ranked | None:
    """Values that stand in unrelated places are gathered by joining a selector for each."""
    best = next(iter(rank_item(name, samples, others, multiple)), None)
    if best is None or best.accuracy == 1 or not multiple:
        return best
    first = next(sample for sample in samples if sample.values)
    parts = []
    for value in first.values[:8]:
        ranked = rank_item(name, [Sample(first.surface, (value,))], others)
        paths = ((each, each.node.steps[0]) for each in ranked if len(each.node.steps) == 1)
        for each, path in paths:
            is_alone = len(next(read_values(replace(each.node, multiple=True), [first.surface]))) == 1
            if (
                isinstance(path, ByPath)
                and path.css
                and not path.attr
                and each.score > ranked[0].score - 2
                and is_alone
            ):
                parts.append(path.css)
                break
    if not parts:
        return best
    node = replace(best.node, steps=(ByPath(css=", ".join(dict.fromkeys(parts))),))
    given, wanted = Counter(map(compact, next(read_values(node, [first.surface])))), Counter(map(compact, first.values))
    accuracy = 2 * (given & wanted).total() / (given.total() + wanted.total())
    joined = Ranked(
        node, best.score, "One selector for each value", best.cost, accuracy, tuple(read_values(node, others))
    )
    return joined if accuracy > best.accuracy else best
