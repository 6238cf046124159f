"""Learns the Item for one field from JSON, where a value may have another form than the page gives it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from statistics import fmean
from typing import NamedTuple
from urllib.parse import unquote

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.item_ranking import Ranked
from wiccap_scrapy.analysis.item_values import locators_of, read_values
from wiccap_scrapy.analysis.json_paths import lasting_path
from wiccap_scrapy.analysis.json_values import (
    ADDRESS,
    address_item,
    is_shown_as,
    item_for,
    leaves_of,
    senses_of_text,
    senses_of_value,
)
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.learn.items import is_on_page
from wiccap_scrapy.learn.records import Example
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope, WholePage
from wiccap_scrapy.rule.model import ByJson, FirstOf, Node

NEARLY_ALL = 0.8
_PROPOSING = 6  # So many examples propose paths, and all of them judge.
_PAIRED = 4
_SURE, _UNSURE = 0.95, 0.4


def learn_json_fact(name: str, examples: Sequence[tuple[Page, str]]) -> tuple[Ranked, list[str]] | None:
    """Returns the Item for a fact in the pages' data, where it may have another form, and any warnings."""
    field = JsonField(name, [(WholePage(page), (text,)) for page, text in examples], multiple=False)
    ranked = field.ranked()
    return field.chosen(ranked, [scope for scope, _ in field.samples], 0) if ranked else None


def learn_unshown_fact(name: str, pages: Sequence[tuple[TextIndex, Example]]) -> tuple[Ranked, list[str]] | None:
    """Returns what `learn_json_fact` does, unless an example stands on its page as it was given."""
    given = [(index, text) for index, values in pages for text in values.get(name, ())]
    if not given or any(is_on_page(index, text) for index, text in given):
        return None
    return learn_json_fact(name, [(index.scope.page, text) for index, text in given])


class _Candidate(NamedTuple):
    accuracy: float
    is_named_alike: bool
    node: Node


class JsonField:
    """One field's example values, each with its Record."""

    def __init__(self, name: str, samples: list[tuple[Scope, tuple[str, ...]]], multiple: bool) -> None:
        self.name = name
        self.samples = samples
        self.multiple = multiple

    def ranked(self) -> list[_Candidate]:
        """Returns the Items that give nearly all of the examples, the best first."""
        proposed = (self._proposals(record, given[0]) for record, given in spread(self.samples, _PROPOSING))
        ranked = self._judged(list(dict.fromkeys(node for nodes in proposed for node in nodes)))
        if ranked and ranked[0].accuracy < 1:
            # A page may show a sale price where there is one, and else the usual price.
            pairs = permutations([each.node for each in ranked[:_PAIRED]], 2)
            either = [replace(first, steps=(_first_of(first, second),)) for first, second in pairs]
            ranked = self._judged([each.node for each in ranked] + either)
        return [each for each in ranked if each.accuracy >= NEARLY_ALL]

    def chosen(self, ranked: list[_Candidate], records: Sequence[Scope], missing: int) -> tuple[Ranked, list[str]]:
        """Returns the best Item, with a warning if another fits as well and differs in other Records."""
        best = ranked[0]
        found = tuple(read_values(best.node, records))
        rivals = (each.node for each in ranked[1:] if each[:2] == best[:2])
        rival = next((node for node in rivals if _differ(found, tuple(read_values(node, records)))), None)
        warnings = []
        if rival:
            choices = f"{_path(best.node)} was taken, but {_path(rival)} fits too"
            warnings.append(f"{self.name}: {choices}. Give a Record in which they differ.")
        accuracy = best.accuracy * len(self.samples) / (len(self.samples) + missing)
        node, reason = replace(best.node, name=self.name), "A key in the page's data"
        return Ranked(node, 0, reason, 1, accuracy, found, _UNSURE if rival else _SURE), warnings

    def _proposals(self, record: Scope, text: str) -> Iterator[Node]:
        wanted, is_address = senses_of_text(text), ADDRESS.fullmatch(text)
        for leaf in leaves_of(record, every=self.multiple):
            kinds = [sense.kind for sense in senses_of_value(leaf.value) if sense in wanted]
            if kinds or (is_address and ADDRESS.fullmatch(str(leaf.value))):
                lasting = leaf if isinstance(record, Data) else leaf._replace(path=lasting_path(record, leaf))
                yield item_for(lasting, *kinds[:1], multiple=self.multiple)
        if is_address and not self.multiple and (built := address_item(record, text)):
            yield built

    def _judged(self, nodes: list[Node]) -> list[_Candidate]:
        own = set(words_in(self.name))
        judged = [_Candidate(self._accuracy(node), not own.isdisjoint(words_in(_path(node))), node) for node in nodes]
        return sorted((each for each in judged if each.accuracy), key=lambda each: each[:2], reverse=True)

    def _accuracy(self, node: Node) -> float:
        read = read_values(node, [record for record, _ in self.samples])
        return fmean(
            all(any(_gives(node, value, text, record.page) for value in values) for text in given)
            for (record, given), values in zip(self.samples, read, strict=True)
        )


def _gives(node: Node, value: str, text: str, page: Page) -> bool:
    if node.type:
        return unquote(value) == unquote(page.absolute(text))
    return any(sense in senses_of_text(text) for sense in senses_of_value(value) if sense.kind != "cents")


def _differ(first: Sequence[tuple[str, ...]], second: Sequence[tuple[str, ...]]) -> bool:
    """Tells whether two Items disagree in some Record, other than in how they spell a number."""
    for one, other in zip(first, second, strict=True):
        if one != other and not (one and other and is_shown_as(one[0], other[0])):
            return True
    return False


def _first_of(first: Node, second: Node) -> FirstOf:
    return FirstOf((tuple(locators_of(first)), tuple(locators_of(second))))


def _path(node: Node) -> str:
    step = node.steps[0]
    return step.json if isinstance(step, ByJson) else "a choice of keys"
