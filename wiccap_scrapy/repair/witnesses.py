"""What a page's structured data calls a text. Those names outlive a redesign."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wiccap_scrapy.analysis.structured_data import NamedValue, StructuredData
from wiccap_scrapy.analysis.text_index import letters_of
from wiccap_scrapy.page.scopes import Scope, WholePage

_OPENING = 30  # Characters by which a text is known, if a meta tag cuts it short or adds the site's name.
_NAMED_BY_TYPE = {"Person": "author", "Organization": "publisher", "WebSite": "publisher", "BreadcrumbList": "crumb"}


class Testimony(NamedTuple):
    """The schema paths of a text, and the usual names for them."""

    paths: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()


class Witnesses:
    """The named values of a whole page. A Record has none."""

    def __init__(self, scope: Scope) -> None:
        self._declared = StructuredData(scope.page).declared if isinstance(scope, WholePage) else []
        self.names = frozenset(map(_name, self._declared))
        self._whole: dict[str, list[NamedValue]] = defaultdict(list)
        self._openings: dict[str, list[NamedValue]] = defaultdict(list)
        for named in self._declared:
            if len(named.values) > 1:
                self._whole[letters_of("".join(named.values))].append(named)
            for key in filter(None, map(letters_of, named.values)):
                self._whole[key].append(named)
                self._openings[key[:_OPENING]].append(named)

    def of(self, text: str) -> Testimony:
        """Returns what the page calls exactly this text."""
        return _testimony(self._whole.get(letters_of(text), ()))

    def of_opening(self, text: str) -> Testimony:
        """Returns what the page calls the texts that begin as this one does."""
        return _testimony(self._openings.get(letters_of(text[: 4 * _OPENING])[:_OPENING], ()))

    def is_one_of_more(self, values: Sequence[str]) -> bool:
        """Whether the page names the first of these values as one of a longer list."""
        found = self._whole.get(letters_of(values[0]), ())
        return any(len(set(named.values)) > len(values) for named in found if named.source == "JSON-LD")

    def values_called(self, names: frozenset[str]) -> Iterator[str]:
        for named in self._declared:
            if _name(named) in names:
                yield from named.values


def _name(named: NamedValue) -> str:
    return _NAMED_BY_TYPE.get(named.path[0], named.name) if named.path[-1] == "name" else named.name


def _testimony(found: Iterable[NamedValue]) -> Testimony:
    paths, names = set(), set()
    for named in found:
        # An Article may become a NewsArticle, so the type counts only where the key says nothing.
        has_type = named.source != "meta tags" and named.path[1:] != ("name",)
        paths.add(".".join(named.path[1:] if has_type else named.path))
        names.add(_name(named))
    return Testimony(frozenset(paths), frozenset(names))
