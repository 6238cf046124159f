"""Says what a changed rule gave when it was tried, which is all that a tool may claim."""

from turbohtml import Element

from wiccap_scrapy.analysis.adverts import adverts_among
from wiccap_scrapy.analysis.missed_entries import missed_entries
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.rule.tree import Place
from wiccap_scrapy.wizard.editing.odd_rows import Oddity, odd_values
from wiccap_scrapy.wizard.editing.trial import Trial

_QUOTED = 40  # Characters.


def record_verdict(trial: Trial, place: Place) -> str:
    matches = trial.elements_matched(place, trial.focus)
    count = sum(scope.page is trial.focus for scope in trial.scopes(place))
    sentences = [f"Found {counted(count, 'Record')}."]
    if adverts := adverts_among([match[0] for match in matches]):
        sentences.append(f"Among them, the page marks {len(adverts)} as advertising, which Refine can drop.")
    if missed := missed_entries(matches):
        sentences.append(f"{quoted(missed[0])} stands beside them and is not matched, which Refine can mend.")
    return " ".join(sentences)


def item_verdict(trial: Trial, place: Place) -> str:
    """Return how an Item did where it was tried, with a space before it, or nothing if it was tried only once."""
    found, tried = trial.counts(place)
    if tried < 2:
        return ""
    odd = [each for each in odd_values(trial, trial.nodes[place]).values() if each is not Oddity.MISSING]
    warning = f" The preview points out {counted(len(odd), 'value')} unlike the rest." if odd else ""
    return f" It has a value in {found:,} of {tried:,}.{warning}"


def quoted(element: Element) -> str:
    return repr(clipped(text_of(element.children), _QUOTED))
