"""The scopes in which locators are tried, with what has been read from them so far."""

from collections.abc import Iterator, Mapping, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.model import Node

_SAMPLED_SCOPES = 24
_SEARCH_BUDGET = 70_000  # Elements.


class Scopes:
    """The pages, or the records of one list, by the number that the grammar knows them by."""

    def __init__(self, scopes: Mapping[int, Scope], are_pages: bool = False) -> None:
        self.scopes = scopes
        self.are_pages = are_pages
        self._searched = 0
        self._values: dict[object, dict[int, list[str]]] = {}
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

    def read(self, item: Node, owners: Sequence[int]) -> Iterator[list[str]]:
        """Yields an Item's values in each of these scopes."""
        known = self._values.setdefault((item.steps, item.type, item.multiple), {})
        unread = read_values(item, [self.scopes[owner] for owner in owners if owner not in known])
        for owner in owners:
            if owner not in known:
                known[owner] = list(next(unread))
            yield known[owner]

    def item(self, node: Node, element: Element | None, labels: tuple[str, ...] = ()) -> FoundItem:
        """Returns an Item with its values in all the scopes."""
        owners = list(self.scopes)
        values = {owner: tuple(each) for owner, each in zip(owners, self.read(node, owners), strict=True) if each}
        return FoundItem(node, values, element, labels)

    def sample(self, among: Sequence[int]) -> list[int]:
        return spread(among, _SAMPLED_SCOPES)
