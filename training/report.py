"""Says how good and how well calibrated a model's probabilities are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from training import Example
from training.fitting import site_weights

BANDS = 5


def report(examples: Sequence[Example], probabilities: Sequence[float]) -> Iterator[str]:
    """Yields the report's lines, for all the examples and then for the best of each choice."""
    yield f"{len(examples)} examples of {len({example.site for example in examples})} sites, with whole sites left out"
    yield from _calibration(examples, probabilities)
    choices = defaultdict(list)
    for example, probability in zip(examples, probabilities, strict=True):
        if example.choice:
            choices[example.site, example.choice].append((example, probability))
    if choices:
        best = [max(rivals, key=lambda rival: rival[1]) for rivals in choices.values()]
        taken = [Example(example.site, {}, example.is_right) for example, _ in best]
        right = fmean([example.is_right for example in taken], site_weights(taken))
        yield f"The best of each of {len(best)} choices is right in {right:.3f}"
        yield from _calibration(taken, [probability for _, probability in best])


def _calibration(examples: Sequence[Example], probabilities: Sequence[float]) -> Iterator[str]:
    weights = site_weights(examples)
    errors = [(said - example.is_right) ** 2 for example, said in zip(examples, probabilities, strict=True)]
    yield f"  Brier score {fmean(errors, weights):.3f}"
    bands = defaultdict(list)
    for example, said, weight in zip(examples, probabilities, weights, strict=True):
        bands[min(int(said * BANDS), BANDS - 1)].append((said, example.is_right, weight))
    for _, members in sorted(bands.items()):
        said, right, weight = zip(*members, strict=True)
        yield f"  said {fmean(said, weight):.2f}, right {fmean(right, weight):.2f}, in {len(members)}"
