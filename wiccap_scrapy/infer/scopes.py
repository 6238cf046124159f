"""The scopes in which locators are tried, with what has been read from them so far."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from wiccap_scrapy.analysis.item_values import finder_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.locators.by_label import Label
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule import model
from wiccap_scrapy.rule.model import ByLabel

_SAMPLED_SCOPES = 24
_SEARCH_BUDGET = 70_000  # Elements.


class Scopes:
    """The pages, or the records of one list, by the number that the grammar knows them by."""

    def __init__(self, scopes: Mapping[int, Scope], are_pages: bool = False) -> None:
        self.scopes = scopes
        self.are_pages = are_pages
        self._searched = 0
        self._values: dict[object, dict[int, list[str]]] = {}
        self._sections: dict[tuple[ByLabel, int], Sequence[Scope]] = {}
        self._text_indexes: dict[int, TextIndex] = {}

    def text_index(self, owner: int) -> TextIndex:
        if owner not in self._text_indexes:
            self._text_indexes[owner] = TextIndex(self.scopes[owner])
        return self._text_indexes[owner]

    def may_search(self, index: TextIndex, share: float = 1) -> bool:
        """Whether this share of the budget has room for a wide search of a page. If so, the search is charged to it."""
        if self.are_pages and self._searched >= share * _SEARCH_BUDGET:
            return False
        self._searched += len(index.elements)
        return True

    def read(self, item: model.Node, owners: Sequence[int]) -> Iterator[list[str]]:
        """Yields an Item's values in each of these scopes."""
        known = self._values.setdefault((item.steps, item.type, item.multiple), {})
        is_nested = not item.multiple and [type(step) for step in item.steps[:2]] == [ByLabel, ByLabel]
        inner = replace(item, steps=item.steps[1:]) if is_nested else item
        processor = ItemProcessor(inner, finder_of(inner), None)
        for owner in owners:
            if owner not in known:
                try:
                    scopes = self._under(item.steps[0], owner) if is_nested else (self.scopes[owner],)
                    known[owner] = [value for value in processor(scopes) if isinstance(value, str)]
                except ValueError:
                    known[owner] = []
            yield known[owner]

    def _under(self, heading: model.Step, owner: int) -> Sequence[Scope]:
        assert isinstance(heading, ByLabel)
        if (heading, owner) not in self._sections:
            self._sections[heading, owner] = Label(heading.label, is_scope=True).find(self.scopes[owner], False)
        return self._sections[heading, owner]

    def sample(self, among: Sequence[int]) -> list[int]:
        return spread(among, _SAMPLED_SCOPES)
