"""Ranks the candidates for an Item by how they do on the examples, and on other Records and pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.locator_features import locator_features, place_features
from wiccap_scrapy.analysis.model import Features, Model
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.analysis.trial_evidence import Evidence
from wiccap_scrapy.analysis.trials import Sample, Search, Trial, f1
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, Node

__all__ = ["CLOSE", "LIKELY", "Ranked", "Sample", "best_item", "joined", "rank_item"]

_ACCURACY_WEIGHT = 30  # In log odds. What the user gave outweighs what the model expects.
_PLAINNESS = 0.15  # In log odds for each unit of cost. Of two locators that will last, people keep the plainer.
_UNSHOWN = 0.5  # In log odds. Of two copies of a text, people mean the one that they see.
_MAX_JOINED = 4  # A longer list is a series, and has another length on the next page.
CLOSE = 1.5  # In log odds. Such a locator is about as good as the best.
LIKELY = 0.5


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
    search = Search(name, samples, others, multiple)
    trials = search.trials()
    evidence = Evidence(search, trials)
    ranked = sorted((_judged(trial, evidence) for trial in trials), key=lambda item: -item.score)
    shown = next((item for item in ranked if item.is_shown), None) if as_shown else None
    if shown and shown is not ranked[0] and _is_meant(shown, ranked[0], samples, others):
        return [shown, *(item for item in ranked if item is not shown)]
    return ranked


def _judged(trial: Trial, evidence: Evidence) -> Ranked:
    candidate, found = trial.candidate, trial.found
    features = locator_features(candidate, trial.node.name)
    features |= {"inexact": float(trial.accuracy < 1), "list": float(trial.node.multiple)}
    features["in_record"] = float(not isinstance(trial.sample.index.scope, WholePage))
    if trial.occurrence:
        features |= place_features(trial.sample.index, trial.occurrence)
    reason = f"Anchored on {candidate.reason}"
    if found:
        features |= evidence.features(trial)
        reason += f"; has a value in {sum(map(bool, found))} of {len(found)} tried"
    model = Model.load("locator")
    score = _ACCURACY_WEIGHT * trial.accuracy + model.log_odds(features) - _PLAINNESS * candidate.cost
    if trial.occurrence and trial.occurrence.is_unshown:
        score -= _UNSHOWN
    ranked = Ranked(trial.node, score, reason, candidate.cost, trial.accuracy, found)
    return replace(ranked, confidence=model.probability(features), features=features, source=trial.source)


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
    return joined(best, samples, others)


def joined(best: Ranked, samples: Sequence[Sample], others: Sequence[TextIndex]) -> Ranked:
    """Return an Item with a selector for each value of a short list, if that is more accurate than the best one."""
    name = best.node.name
    first = next(sample for sample in samples if sample.values)
    if len(first.values) > _MAX_JOINED:
        return best
    parts = [css for value in first.values if (css := _css_for_only(name, first.index, value, others))]
    if not parts:
        return best
    node = replace(best.node, steps=(ByPath(css=", ".join(dict.fromkeys(parts))),))
    accuracy = f1(next(read_values(node, [first.index.scope])), Counter(map(compact, first.values)))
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
