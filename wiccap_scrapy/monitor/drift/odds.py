"""Tells a change from the luck of a small sample."""

from dataclasses import dataclass
from math import asin, ceil, exp, lgamma, log, sqrt
from typing import NamedTuple

# The Records of one page share their subject, and so say less than as many from pages of their own.
WORTH_OF_A_PAGE = 8
_MAX_TRIALS = 2000


@dataclass(frozen=True)
class Limits:
    share: float = 0.1
    shrink: float = 0.5
    chance: float = 0.002


class Rate(NamedTuple):
    share: float
    trials: int

    @classmethod
    def of(cls, hits: int, trials: int, pages: int) -> "Rate":
        return cls(hits / trials if trials else 0, min(trials, max(pages, 1) * WORTH_OF_A_PAGE, _MAX_TRIALS))


def has_fallen(old: Rate, new: Rate, share: float, chance: float) -> bool:
    """Whether a rate fell beyond chance, and by as much on the arcsine scale as a fall of `share` from 100%."""
    is_large = asin(sqrt(old.share)) - asin(sqrt(new.share)) > asin(sqrt(share)) - 1e-9
    return is_large and odds_of_fall(old, new) < chance


def odds_of_fall(old: Rate, new: Rate) -> float:
    """The probability of so few hits: the tail of a beta-binomial, from Jeffreys' prior."""
    hits, misses, trials = old.share * old.trials + 0.5, (1 - old.share) * old.trials + 0.5, new.trials
    return sum(
        exp(_log_beta(hits + k, misses + trials - k) - _log_beta(hits, misses) - _log_beta(k + 1, trials - k + 1))
        / (trials + 1)
        for k in range(round(new.share * trials) + 1)
    )


def odds_of_count(usual: float, count: float) -> float:
    """The probability of so low a count: the tail of a Poisson distribution."""
    scale = min(1, _MAX_TRIALS / usual)
    usual, count = usual * scale, count * scale
    return sum(exp(k * log(usual) - usual - lgamma(k + 1)) for k in range(ceil(count) + 1))


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
