"""Fits a model for choices in which at most one answer is right, though several examples may give it.

An example's probability is its odds over the sum of all the odds in its choice, and 1 for "none of them". Every
feature has a known direction, which keeps a few sites from teaching nonsense: no weight comes out below zero, but for
the features with -1 in `signs`, whose weights don't come out above it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from training import Example
from wiccap_scrapy.analysis.model import Model

FOLDS = 5
_MOST_STEPS = 60
_SETTLED = 1e-2


def fit(examples: Sequence[Example], penalty: float, signs: Mapping[str, int]) -> Model:
    """Returns the model under which the right answers are likeliest. Each site counts as 100 choices."""
    table = _Table(examples, signs)
    bias, *rest = (round(float(weight), 3) for weight in table.fitted(table.counts, penalty))
    return Model(bias, dict(zip(table.names, rest, strict=True)))


def held_out(examples: Sequence[Example], penalty: float, signs: Mapping[str, int]) -> list[float]:
    """Returns the probability of each example's answer, by a model that was fitted without its site."""
    table = _Table(examples, signs)
    sites = sorted({example.site for example in examples})
    folds = np.array([sites.index(site) % FOLDS for site in table.sites])
    shares = np.zeros(len(examples))
    for fold in set(folds):
        weights = table.fitted(table.counts * (folds != fold), penalty)
        shares += table.shares(weights) * (folds == fold)[table.choice]
    totals: dict[object, float] = defaultdict(float)
    answers = [
        (choice, each.answer or place) for place, (choice, each) in enumerate(zip(table.choice, examples, strict=True))
    ]
    for answer, share in zip(answers, shares, strict=True):
        totals[answer] += share
    return [totals[answer] for answer in answers]


class _Table:
    def __init__(self, examples: Sequence[Example], signs: Mapping[str, int]) -> None:
        self.names = sorted({name for example in examples for name in example.features})
        self.signs = np.array([0, *(signs.get(name, 1) for name in self.names)])
        self.values = np.array([[1, *(each.features.get(name, 0) for name in self.names)] for each in examples], float)
        self.is_right = np.array([example.is_right for example in examples], float)
        weights = {(example.site, example.choice): example.weight for example in examples}
        numbers = {key: number for number, key in enumerate(weights)}
        self.choice = np.array([numbers[example.site, example.choice] for example in examples])
        self.sites = [site for site, _ in weights]
        totals: Counter[str] = Counter()
        for (site, _), weight in weights.items():
            totals[site] += weight
        self.counts = np.array([100 * weight / totals[site] for (site, _), weight in weights.items()])

    def shares(self, weights: np.ndarray) -> np.ndarray:
        odds = np.exp(np.clip(self.values @ weights, -40, 40))
        return odds / (1 + np.bincount(self.choice, odds))[self.choice]

    def fitted(self, counts: np.ndarray, penalty: float) -> np.ndarray:
        """Runs Newton's method, with the right examples of a choice sharing its label as the model now would."""
        ridge = np.diag([_SETTLED] + [penalty] * len(self.names))
        weights, each = np.zeros(len(self.names) + 1), counts[self.choice]
        for _ in range(_MOST_STEPS):
            shares = self.shares(weights)
            right = shares * self.is_right
            labels = right / np.maximum(np.bincount(self.choice, right), 1e-300)[self.choice]
            gradient = self.values.T @ (each * (shares - labels)) + ridge @ weights
            live = shares * each > 1e-5  # The others add nothing to the curvature, and are most.
            weighted = self.values[live] * shares[live, None]
            means = np.zeros((len(counts), len(weights)))
            np.add.at(means, self.choice[live], weighted)
            curvature = (weighted.T * each[live]) @ self.values[live] - (means.T * counts) @ means + ridge
            free = (self.signs == 0) | (weights != 0) | (gradient * self.signs < 0)
            step = np.zeros(len(weights))
            step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            weights -= step / max(np.abs(step).max(), 1)
            weights[weights * self.signs < 0] = 0
            if np.abs(step).max() < _SETTLED:
                break
        return weights
