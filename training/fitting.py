"""Fits a logistic model, and predicts each site's examples from the other sites alone."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from training import Example
from wiccap_scrapy.analysis.model import Model

PENALTY = 1.0
FOLDS = 10
_MOST_STEPS = 50
_SETTLED = 1e-6


def site_weights(examples: Sequence[Example]) -> list[float]:
    """Returns the examples' weights, scaled so that each site's add up to 1 and a large site has no more say."""
    totals: Counter[str] = Counter()
    for example in examples:
        totals[example.site] += example.weight
    return [example.weight / totals[example.site] for example in examples]


def fit(examples: Sequence[Example], penalty: float = PENALTY, signs: Mapping[str, int] | None = None) -> Model:
    """Returns the model that fits best, by Newton's method.

    Each site counts as 100 observations against the ridge `penalty`. Features are not rescaled, so keep them near
    the range from 0 to 1: a rare feature then stays near zero until several sites speak for it.
    `signs` has 1 for a feature that can only help and -1 for one that can only harm. With few sites, chance may say
    the opposite, and such a feature is then left out.
    """
    names = sorted({name for example in examples for name in example.features})
    values = np.array([[1, *(example.features.get(name, 0) for name in names)] for example in examples], dtype=float)
    labels = np.array([example.is_right for example in examples], dtype=float)
    counts = 100 * np.array(site_weights(examples))
    expected = np.array([0, *((signs or {}).get(name, 0) for name in names)])
    weights = _newton(values, labels, counts, penalty)
    while (contrary := weights * expected < -_SETTLED).any():
        values[:, contrary] = 0
        weights = _newton(values, labels, counts, penalty)
    bias, *rest = (round(float(weight), 3) for weight in weights)
    return Model(bias, {name: weight for name, weight in zip(names, rest, strict=True) if weight})


def _newton(values: np.ndarray, labels: np.ndarray, counts: np.ndarray, penalty: float) -> np.ndarray:
    ridge = np.diag([_SETTLED] + [penalty] * (values.shape[1] - 1))
    weights = np.zeros(values.shape[1])
    for _ in range(_MOST_STEPS):
        predicted = (1 + np.tanh(values @ weights / 2)) / 2
        gradient = values.T @ (counts * (predicted - labels)) + ridge @ weights
        curvature = (values.T * (counts * predicted * (1 - predicted))) @ values + ridge
        step = np.linalg.solve(curvature, gradient)
        weights -= step
        if np.abs(step).max() < _SETTLED:
            break
    return weights


def held_out(
    examples: Sequence[Example], penalty: float = PENALTY, signs: Mapping[str, int] | None = None
) -> list[float]:
    """Returns each example's probability by a model that was fitted without its site."""
    sites = sorted({example.site for example in examples})
    fold_of = {site: number % FOLDS for number, site in enumerate(sites)}
    models = {
        fold: fit([example for example in examples if fold_of[example.site] != fold], penalty, signs)
        for fold in set(fold_of.values())
    }
    return [models[fold_of[example.site]].probability(example.features) for example in examples]
