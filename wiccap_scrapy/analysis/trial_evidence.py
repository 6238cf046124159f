"""The `locator` model's features of what a locator finds in the Records and pages that have no example."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from math import exp
from statistics import fmean

from wiccap_scrapy.analysis.locator_features import context_features
from wiccap_scrapy.analysis.model import Features
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.shapes import likeness
from wiccap_scrapy.analysis.text_index import Context, TextIndex, compact
from wiccap_scrapy.analysis.trials import Search, Trial, absolute
from wiccap_scrapy.page.labels import COLONS

_UNLIKE = 0.55  # A value with less likeness to every example is of another kind.


class Evidence:
    """What all the trials of a search found in the other scopes."""

    def __init__(self, search: Search, trials: list[Trial]) -> None:
        self.others = search.others
        self.examples = spread([value for sample in search.samples for value in sample.values], 6)
        self.known = {compact(value) for value in self.examples} | set(search.as_typed)
        self.usual_count = fmean([len(sample.values) for sample in search.samples if sample.values] or [1])
        self.votes = self._votes(trials)
        # What several others all lack is data that looks like a label. One other may just lack the row.
        by_label = (trial for trial in trials if trial.candidate.is_by_label)
        self.labelled = {trial.occurrence for trial in by_label if any(trial.found) or len(self.others) < 2}
        self._described: dict[tuple[int, tuple[str, ...], Context | None, bool], Features] = {}
        self._likenesses: dict[tuple[str, ...], float] = {}

    def features(self, trial: Trial) -> Features:
        """Return the features of what a trial gave in the other scopes, each as its mean over them."""
        context = trial.occurrence.context if trial.occurrence else None
        is_labelled = trial.occurrence in self.labelled
        totals: dict[str, float] = defaultdict(float)
        for number, (values, vote) in enumerate(zip(trial.found, self.votes, strict=True)):
            if not values:
                totals["misses_by_label" if trial.candidate.is_by_label else "misses"] += 1
                continue
            key = (number, values, context, is_labelled)
            if key not in self._described:
                self._described[key] = self._describe(self.others[number], values, context, is_labelled)
            totals["outvoted"] += self._outvoted(trial, values, vote)
            for name, value in self._described[key].items():
                totals[name] += value
        features = {name: total / len(self.votes) for name, total in totals.items()}
        features["tried"] = 1
        features["never_found"] = float(len(self.votes) > 1 and not any(trial.found))
        features["ever_wrong_kind"] = float(totals.get("wrong_kind", 0) > 0)
        features["ever_outvoted"] = min(totals.get("outvoted", 0), 1)
        return features

    def _votes(self, trials: list[Trial]) -> list[dict[tuple[str, ...], float]]:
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

    def _outvoted(self, trial: Trial, values: tuple[str, ...], vote: dict[tuple[str, ...], float]) -> float:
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
        examples = [absolute(index, each) for each in self.examples] if "://" in values[0] else self.examples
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
