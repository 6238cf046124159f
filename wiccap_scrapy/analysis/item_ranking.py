"""Ranks the candidates for an Item by how they do on the examples, and on other Records and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import exp
from statistics import fmean

from wiccap_scrapy.analysis.candidates import Candidate, Candidates
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.list_candidates import list_candidates
from wiccap_scrapy.analysis.locator_features import context_features, locator_features, place_features
from wiccap_scrapy.analysis.model import Features, Model
from wiccap_scrapy.analysis.occurrences import Occurrence, find_occurrences
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.structured_candidates import declared_candidates, embedded_candidates
from wiccap_scrapy.analysis.text_index import Context, TextIndex, bare, compact
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, Node

_MAX_OCCURRENCES = 8
_MAX_PARTIAL_OCCURRENCES = 3
_TRIALS_PER_OCCURRENCE = 46
_NEARLY_AS_ACCURATE = 0.15
_ACCURACY_WEIGHT = 30  # In log odds. What the user gave outweighs what the model expects.
_PLAINNESS = 0.15  # In log odds for each unit of cost. Of two locators that will last, people keep the plainer.
_MAX_JOINED = 4  # A longer list is a series, and has another length on the next page.
_LASTING = 4  # With an exact locator below this cost, the search ends.
_UNLIKE = 0.55  # A value with less likeness to every example is of another kind.
CLOSE = 1.5  # In log odds. Such a locator is about as good as the best.
LIKELY = 0.5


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
    confidence: float = 0  # The probability that it is right on a page that was not seen.
    features: Features = field(default_factory=dict, compare=False)
    source: str = ""  # "text", or a kind of structured data, if it reads one of those.

    @property
    def is_shown(self) -> bool:
        """Whether it reads text that a visitor sees."""
        return self.source == "text" and not self.features.get("in_head")


def rank_item(
    name: str,
    samples: Sequence[Sample],
    others: Sequence[TextIndex] = (),
    multiple: bool = False,
    as_shown: bool = False,
) -> list[Ranked]:
    """Return Items that give the samples' values, best first, judged also by what they give in `others`.

    `as_shown` says that the values were read off the page, so its text is meant where its hidden data differs.
    """
    ranked = _Ranking(name, samples, others, multiple).ranked()
    shown = next((item for item in ranked if item.is_shown), None) if as_shown else None
    if shown and shown is not ranked[0] and _is_meant(shown, ranked[0], samples, others):
        return [shown, *(item for item in ranked if item is not shown)]
    return ranked


def _is_meant(shown: Ranked, hidden: Ranked, samples: Sequence[Sample], others: Sequence[TextIndex]) -> bool:
    """Tell whether an Item for the shown text should go before a likelier one for declared data or an attribute."""
    if shown.accuracy < hidden.accuracy or shown.confidence < LIKELY or hidden.node.type:
        return False
    if len(samples) == 1 and not others:
        # Nothing bears out that the hidden copy follows the text.
        return shown.score > hidden.score - CLOSE
    if shown.features.get("ever_wrong_kind") and not hidden.features.get("ever_wrong_kind"):
        return False
    for index, seen, unseen in zip(others, shown.found, hidden.found, strict=True):
        differing = [value for value in unseen if compact(value) not in map(compact, seen)]
        # If the page shows the hidden value too, it may be the text's locator that strayed.
        if seen and not all(_is_shown_alone(index, value) for value in differing):
            return True
    return False


def _is_shown_alone(index: TextIndex, value: str) -> bool:
    alone = (each for each in find_occurrences(index, value) if each.stands_alone and not each.attribute)
    return any(
        compact(each.value) == compact(value) and not place_features(index, each).get("in_head") for each in alone
    )


@dataclass
class _Trial:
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


class _Ranking:
    def __init__(self, name: str, samples: Sequence[Sample], others: Sequence[TextIndex], multiple: bool) -> None:
        self.name = name
        self.samples = samples
        self.others = others
        self.multiple = multiple
        self.examples = spread([value for sample in samples for value in sample.values], 6)
        self.wanted = [Counter(map(compact, sample.values)) for sample in samples]
        self.as_typed = {spelled: typed for sample in samples for spelled, typed in _other_spellings(sample)}
        self.known = {compact(value) for value in self.examples} | set(self.as_typed)
        self.usual_count = fmean([len(sample.values) for sample in samples if sample.values] or [1])
        self._described: dict[tuple[int, tuple[str, ...], Context | None, bool], Features] = {}
        self._likenesses: dict[tuple[str, ...], float] = {}
        self._tried: set[Node] = set()

    def ranked(self) -> list[Ranked]:
        trials: list[_Trial] = []
        for sample in [sample for sample in self.samples if sample.values][:3]:
            trials += self._trials(sample)
            if any(trial.accuracy == 1 and trial.candidate.cost < _LASTING for trial in trials):
                break
        best = max((trial.accuracy for trial in trials), default=0)
        kept = [trial for trial in trials if trial.accuracy >= best - _NEARLY_AS_ACCURATE]
        for trial in kept:
            trial.found = tuple(read_values(trial.node, (other.scope for other in self.others)))
        votes = self._votes(kept)
        # What several others all lack is data that looks like a label. One other may just lack the row.
        labelled = {t.occurrence for t in kept if t.candidate.is_by_label and (any(t.found) or len(self.others) < 2)}
        judged = (self._judge(trial, votes, trial.occurrence in labelled) for trial in kept)
        return sorted(judged, key=lambda ranked: -ranked.score)

    def _trials(self, sample: Sample) -> list[_Trial]:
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

    def _shown(self, sample: Sample, found: Sequence[Occurrence]) -> list[_Trial]:
        """Return the trials for the places in the page's text and attributes where a value stands."""
        index = sample.index
        alone = [each for each in found if each.stands_alone]
        partial = [each for each in found if not each.stands_alone]
        partial.sort(key=lambda each: (bool(each.attribute), len(each.text)))
        chosen = alone[:_MAX_OCCURRENCES] + partial[: 1 if len(alone) > 2 else _MAX_PARTIAL_OCCURRENCES]
        peers = [*self.others, *(other.index for other in self.samples if other.index is not index)]
        shown: list[_Trial] = []
        for occurrence in chosen[:3] if self.multiple else chosen:
            candidates = sorted(Candidates(index, peers, self.name, occurrence, self.multiple), key=lambda c: c.cost)
            trials = self._try_all(candidates[:400], occurrence, sample)
            shown += islice(trials, None if self.multiple else _TRIALS_PER_OCCURRENCE)
        if self.multiple:
            shown += self._try_all(list_candidates(index, self.name, sample.values), next(iter(alone), None), sample)
        return shown

    def _try_all(self, candidates: Iterable[Candidate], at: Occurrence | None, source: Sample) -> Iterator[_Trial]:
        """Yield a trial for each new candidate that gives something right in the sample that it was made from."""
        for candidate in candidates:
            node = Node("Item", self.name, candidate.steps, type=candidate.type, multiple=self.multiple)
            if node not in self._tried and (accuracy := self._accuracy(node, source)):
                self._tried.add(node)
                yield _Trial(candidate, at, source, node, accuracy)

    def _accuracy(self, node: Node, source: Sample) -> float:
        accuracy = []
        ordered = sorted(zip(self.samples, self.wanted, strict=True), key=lambda pair: pair[0] is not source)
        found = read_values(node, [sample.index.scope for sample, _ in ordered])
        for (sample, wanted), values in zip(ordered, found, strict=True):
            if node.type:
                wanted = Counter(compact(_absolute(sample.index, value)) for value in sample.values)
            accuracy.append(_f1([self.as_typed.get(compact(value), value) for value in values], wanted))
            if sample is source and not accuracy[-1]:
                return 0
        return fmean(accuracy)

    def _votes(self, trials: list[_Trial]) -> list[dict[tuple[str, ...], float]]:
        """Weigh the values found in each other scope. One that several places agree on is more likely meant."""
        votes = []
        for number in range(len(self.others)):
            weights: dict[tuple[str, ...], dict[object, float]] = defaultdict(dict)
            for trial in trials:
                if values := trial.found[number]:
                    by_witness = weights[values]
                    by_witness[trial.witness] = max(by_witness.get(trial.witness, 0), exp(-trial.candidate.cost / 2))
            totals = {values: sum(by_witness.values()) for values, by_witness in weights.items()}
            votes.append({values: total / max(totals.values()) for values, total in totals.items()})
        return votes

    def _judge(self, trial: _Trial, votes: list[dict[tuple[str, ...], float]], is_labelled: bool) -> Ranked:
        candidate, found = trial.candidate, trial.found
        features = locator_features(candidate, self.name)
        features |= {"inexact": float(trial.accuracy < 1), "list": float(self.multiple)}
        features["in_record"] = float(not isinstance(trial.sample.index.scope, WholePage))
        if trial.occurrence:
            features |= place_features(trial.sample.index, trial.occurrence)
        reason = f"Anchored on {candidate.reason}"
        if found:
            features |= self._evidence(trial, votes, is_labelled)
            reason += f"; has a value in {sum(map(bool, found))} of {len(found)} tried"
        model = Model.load("locator")
        score = _ACCURACY_WEIGHT * trial.accuracy + model.log_odds(features) - _PLAINNESS * candidate.cost
        ranked = Ranked(trial.node, score, reason, candidate.cost, trial.accuracy, found)
        return replace(ranked, confidence=model.probability(features), features=features, source=trial.source)

    def _evidence(self, trial: _Trial, votes: list[dict[tuple[str, ...], float]], is_labelled: bool) -> Features:
        """Return the features of what a trial gave in the other scopes, each as its mean over them."""
        context = trial.occurrence.context if trial.occurrence else None
        totals: dict[str, float] = defaultdict(float)
        for number, (values, vote) in enumerate(zip(trial.found, votes, strict=True)):
            if not values:
                totals["misses_by_label" if trial.candidate.is_by_label else "misses"] += 1
                continue
            key = (number, values, context, is_labelled)
            if key not in self._described:
                self._described[key] = self._describe(self.others[number], values, context, is_labelled)
            totals["outvoted"] += self._outvoted(trial, values, vote)
            for name, value in self._described[key].items():
                totals[name] += value
        features = {name: total / len(votes) for name, total in totals.items()}
        features["tried"] = 1
        features["never_found"] = float(len(votes) > 1 and not any(trial.found))
        features["ever_wrong_kind"] = float(totals.get("wrong_kind", 0) > 0)
        features["ever_outvoted"] = min(totals.get("outvoted", 0), 1)
        return features

    def _outvoted(self, trial: _Trial, values: tuple[str, ...], vote: dict[tuple[str, ...], float]) -> float:
        """Return how far the values trail the best supported rival, from 0 to 1."""
        if vote[values] == 1 or not trial.reads_whole_text:
            return 1 - vote[values]
        # An element's whole text yields only to values as like the examples. A regex's piece is cut to look alike.
        own = self._likeness(values)
        return 1 - vote[values] / max(weight for rival, weight in vote.items() if self._likeness(rival) >= own)

    def _likeness(self, values: tuple[str, ...]) -> float:
        if values not in self._likenesses:
            self._likenesses[values] = _likeness_to(self.examples, values)
        return self._likenesses[values]

    def _describe(self, index: TextIndex, values: Sequence[str], context: Context | None, labelled: bool) -> Features:
        """Return the ways in which the values found in another scope depart from the examples."""
        examples = [_absolute(index, each) for each in self.examples] if "://" in values[0] else self.examples
        alike = _likeness_to(examples, values)
        fewer, more = sorted((len(values), self.usual_count))
        features = {"unlike": 2 * (1 - alike), "wrong_kind": float(alike < _UNLIKE), "other_count": 1 - fewer / more}
        features["repeats"] = 1 - len(set(values)) / len(values)
        # The same everywhere, as a menu entry would be.
        features["constant"] = float(not labelled and all(compact(value) in self.known for value in values))
        contexts = [index.context(*span) for span in islice(index.occurrences(values[0]), 40)] if context else []
        if context and contexts:
            features["compared"] = 1
            features |= min((context_features(context, other) for other in contexts), key=lambda f: sum(f.values()))
            if labelled and not any(other.text_before[-4:] == context.text_before[-4:] for other in contexts):
                is_marked = context.text_before.endswith(COLONS) or context.tags_before & {"/th", "/dt"}
                features["other_label"] = 1
                features["other_marked_label"] = float(bool(is_marked or context.text_before in index.text))
        return features


def _likeness_to(examples: Sequence[str], values: Sequence[str]) -> float:
    return fmean(max(likeness(value, example) for example in examples) for value in spread(values, 8))


def _other_spellings(sample: Sample) -> Iterator[tuple[str, str]]:
    """Yield the page's spellings, in compact form, of each value that was typed otherwise, with the value."""
    index = sample.index
    for value in () if sample.occurrences else sample.values:
        if compact(value) not in index.text:
            spellings = [each.value for each in find_occurrences(index, value)[:1]]
            declared = (each.named for each in declared_candidates(index, [value], multiple=False))
            spellings += [text for named in declared if named for text in named.values if bare(text) == bare(value)]
            yield from ((compact(text), value) for text in spellings)


def _f1(values: Sequence[str], wanted: Counter[str]) -> float:
    right = (Counter(map(compact, values)) & wanted).total()
    return 2 * right / (len(values) + wanted.total()) if values or wanted else 1


def _absolute(index: TextIndex, address: str) -> str:
    try:
        return index.scope.page.absolute(address)
    except ValueError:
        return address


def best_item(
    name: str,
    samples: Sequence[Sample],
    others: Sequence[TextIndex] = (),
    multiple: bool = False,
    as_shown: bool = False,
) -> Ranked | None:
    """Return the best Item. If a list's values stand in unrelated places, it joins a selector for each."""
    best = next(iter(rank_item(name, samples, others, multiple, as_shown)), None)
    if best is None or best.accuracy == 1 or not multiple:
        return best
    first = next(sample for sample in samples if sample.values)
    if len(first.values) > _MAX_JOINED:
        return best
    parts = [css for value in first.values if (css := _css_for_only(name, first.index, value, others))]
    if not parts:
        return best
    node = replace(best.node, steps=(ByPath(css=", ".join(dict.fromkeys(parts))),))
    accuracy = _f1(next(read_values(node, [first.index.scope])), Counter(map(compact, first.values)))
    if accuracy <= best.accuracy:
        return best
    found = tuple(read_values(node, (other.scope for other in others)))
    return replace(best, node=node, reason="One selector for each value", accuracy=accuracy, found=found)


def _css_for_only(name: str, index: TextIndex, value: str, others: Sequence[TextIndex]) -> str | None:
    """Return a well-ranked CSS selector that gives this value and no other."""
    ranked = rank_item(name, [Sample(index, (value,))], others)
    for each in ranked:
        match each.node.steps:
            case [ByPath(css=str(css), attr=None)] if each.score > ranked[0].score - 2:
                if len(next(read_values(replace(each.node, multiple=True), [index.scope]))) == 1:
                    return css
    return None
