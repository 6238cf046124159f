"""Refits the package's models: `python -m training NAME FOLDER...`.

The model NAME has a module here, `training/NAME.py`, with a function `examples(folder)` that yields `Example`s.
The module may set `PENALTY`, the strength of the regularisation, and `SIGNS`, as `fit` explains.
`FITTING` names another module to fit it by, such as training/choices.py.
"""

from dataclasses import dataclass

from wiccap_scrapy.analysis.model import Features


@dataclass(frozen=True)
class Example:
    """One labelled thing. Examples of one site that compete, so that only the best is taken, share a `choice`."""

    site: str
    features: Features
    is_right: bool
    choice: str = ""
    weight: float = 1
    answer: str = ""  # In training/choices.py, the examples of a choice that give the same answer add up.
