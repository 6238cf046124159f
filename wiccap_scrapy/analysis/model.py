"""A logistic model over named features. `python -m training` fits the weights, which are data in `weights/`."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Features = Mapping[str, float]


@dataclass(frozen=True)
class Model:
    """Gives the probability that a thing with certain features is the right one."""

    bias: float
    weights: Mapping[str, float]

    @staticmethod
    @cache
    def load(name: str) -> "Model":
        """Returns the model that the package ships under this name."""
        stored = json.loads((files("wiccap_scrapy.analysis") / "weights" / f"{name}.json").read_bytes())
        return Model(stored["bias"], stored["weights"])

    def log_odds(self, features: Features) -> float:
        """Returns the weighted sum of the features. One that is absent, or that the fit never saw, adds nothing."""
        return self.bias + sum(self.weights.get(name, 0) * value for name, value in features.items())

    def probability(self, features: Features) -> float:
        """Returns the log odds as a probability."""
        return (1 + math.tanh(self.log_odds(features) / 2)) / 2  # Unlike exp, tanh never overflows.
