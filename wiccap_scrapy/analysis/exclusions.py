"""Finds the condition that sets an unwanted match of a list apart from the matches that are to stay."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from turbohtml import Element

from wiccap_scrapy.analysis.adverts import advert_marks
from wiccap_scrapy.analysis.fitting import conditions_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.selectors import css_string
from wiccap_scrapy.analysis.similar import are_similar
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.scopes import Scope

_MODELS = 8
_QUOTED = 60  # Characters.


class Exclusion(NamedTuple):
    css: str
    dropped: list[Element]


def exclusion(css: str, scopes: Sequence[Scope], unwanted: Element) -> Exclusion | None:
    """Return the selector without the unwanted match, and without others only if they are plainly of its kind."""

    def matches_of(selector: str) -> list[Element]:
        finder = Css(selector)
        return [each for scope in scopes for each in finder.select(scope.tree())]

    lists = [Css(css).select(scope.tree()) for scope in scopes]
    matches = [match for each in lists for match in each]

    def narrowed(ending: str) -> Exclusion | None:
        selector = ", ".join(part + ending for part in _alternatives(css))
        try:
            kept = set(matches_of(selector))
        except ValueError:  # Only some selectors can be joined with :contains().
            return None
        dropped = [each for each in matches if each not in kept]
        return Exclusion(selector, dropped) if kept and unwanted not in kept else None

    marked = (narrowed(f":not({mark})") for mark in advert_marks(unwanted))
    if found := next((each for each in marked if each and 3 * len(each.dropped) <= 2 * len(matches)), None):
        return found
    models = spread([each for each in matches if each != unwanted], _MODELS)
    is_other_build = 2 * sum(are_similar(unwanted, each) for each in models) < len(models)
    by_markup = filter(None, map(narrowed, _endings(unwanted, models, is_other_build)))

    def is_exception(found: Exclusion) -> bool:
        """Tell whether it drops the lesser part or, in short lists, one match of each, such as an opening post."""
        dropped = set(found.dropped)
        return 2 * len(dropped) <= len(matches) or all(len(dropped.intersection(each)) == 1 for each in lists if each)

    # The rarest mark is the safest: another, such as that of a sale, may be on entries that are wanted.
    if found := min(
        (each for each in by_markup if is_other_build or is_exception(each)),
        key=lambda each: len(each.dropped),
        default=None,
    ):
        return found
    by_text = filter(None, (narrowed(f":not(:contains({css_string(text)}))") for text in _texts(unwanted)))
    return next(
        (each for each in by_text if all(other.text.split() == unwanted.text.split() for other in each.dropped)), None
    )


def exclusions_in(css: str) -> str:
    """Return the :not() conditions with which a selector ends."""
    found = regex.search(r"""(?::not(\((?:'(?:\\.|[^'])*'|[^()]|(?1))*+\)))+$""", css)
    return found[0] if found else ""


def excluded_by(css: str, scope: Scope) -> set[Element]:
    """Return the scope's elements that the last conditions of a selector shut out."""
    tree = scope.tree()
    return set(Css("*").select(tree)) - set(Css(f"*{exclusions_in(css)}").select(tree))


def _endings(unwanted: Element, models: Sequence[Element], is_other_build: bool) -> Iterator[str]:
    """Yield endings for a selector that shut the element out, the most lasting first. None goes by position."""
    own = conditions_of(unwanted)
    own |= {f"[{name}]": 2 for name in unwanted.attrs if re.fullmatch(r"data-[\w-]+", name)}
    for condition in sorted(own, key=own.__getitem__):
        # A part that some entries have, such as a badge, sets apart only what is built in another way.
        if not condition.startswith(":") or (
            condition.startswith(":has") and (is_other_build or _has_more_to_it(unwanted, models))
        ):
            yield f":not({condition})"
    theirs = [conditions_of(each) for each in models]
    for condition in sorted(theirs[0], key=theirs[0].__getitem__) if theirs else ():
        is_usual = 4 * sum(condition in each for each in theirs) >= 3 * len(theirs)
        if condition not in own and is_usual and is_other_build and condition.startswith((".", ":has")):
            yield condition


def _has_more_to_it(unwanted: Element, models: Sequence[Element]) -> bool:
    """Tell whether the element lacks a part that nearly all the others have, and so is no entry with a badge."""
    own, theirs = conditions_of(unwanted), [conditions_of(each) for each in models]
    lacking = {
        condition for each in theirs for condition in each if condition.startswith(":has") and condition not in own
    }
    return any(4 * sum(condition in each for each in theirs) >= 3 * len(theirs) for condition in lacking)


def _texts(element: Element) -> list[str]:
    lines = (line.strip()[:_QUOTED] for text in element.strings for line in text.splitlines())
    return sorted(filter(None, lines), key=len, reverse=True)[:3]


def _alternatives(css: str) -> list[str]:
    """Return the selectors of a selector list."""
    parts, depth = [""], 0
    for token in re.findall(r"""\\.|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|.""", css, re.DOTALL):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
