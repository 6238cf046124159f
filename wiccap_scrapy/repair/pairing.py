"""Pairs new Records with old ones, and scores how well a segmentation gives the old ones back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from turbohtml import Element, Text

from wiccap_scrapy.analysis.resemblance import Resemblance, identity, nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.locators.by_json import documents_in
from wiccap_scrapy.page.scopes import Data, Markup, Scope, WholePage
from wiccap_scrapy.page.text import text_of_markup
from wiccap_scrapy.repair.reading import values_in
from wiccap_scrapy.repair.words import all_tokens, key_of, words_of
from wiccap_scrapy.rule.model import Node

MAX_RECORDS = 200  # Of one scope.
_PAIRED_FROM = 0.4
_MOST_WORDS, _INTACT_WORDS = 0.6, 0.2  # Shares of a Record's own words that show that it has survived.
_RESEMBLING = 0.6
# What each kind of extra Record adds to a fit. All together only break ties between fits of the survivors.
_LIKE, _UNPAIRED, _EMPTY, _UNLIKE, _FOREIGN = 0.3, 0.1, -0.05, -0.2, -0.8
_MOST_FOR_EXTRAS = 0.1


def weight(tokens: Iterable[str]) -> int:
    """Returns how telling some words are. A short word or a small number may be shared by chance."""
    return sum(min(len(token), 8) for token in tokens)


def _text(record: Scope) -> str:
    """Returns a Record's text, without the rest of a tag in which a pattern began it."""
    return (
        text_of_markup(re.sub(r"^[^<>]*[\"']>", "", record.source())) if isinstance(record, Markup) else record.text()
    )


def texts_in(scope: Scope) -> list[str]:
    """Returns a scope's texts one by one, as tags may be all that keeps them apart."""
    if isinstance(scope, Data) or scope.page.kind == "json":
        return [text for document in documents_in(scope) for text in _leaves(document)] or [scope.text()]
    nodes = nodes_of(scope)
    texts = [text for node in nodes for text in ([node.data] if isinstance(node, Text) else node.strings)]
    return texts if nodes else [_text(scope)]


def _leaves(value: object) -> Iterator[str]:
    pending = [value]
    for each in pending:
        if isinstance(each, dict | list):
            pending += each.values() if isinstance(each, dict) else each
        elif each is not None:
            yield str(each)


def _phrases(texts: Iterable[str]) -> frozenset[str]:
    """Returns the words, and the pairs of words, which tell Records apart where each word is common."""
    lines = [words_of(text) for text in texts]
    return frozenset(each for words in lines for each in (*words, *map(" ".join, pairwise(words))))


def is_nested(records: Sequence[Scope]) -> bool:
    nodes = {node for record in records for node in nodes_of(record)}
    return any(not nodes.isdisjoint(node.ancestors) for record in records[:50] for node in nodes_of(record)[:1])


class OldList:
    """The Records of one old scope, each known by the words that no other has."""

    def __init__(self, records: Sequence[Scope], items: Sequence[Node], new_scope: Scope) -> None:
        self.records = records[:MAX_RECORDS]
        self.is_cut_short = len(records) > MAX_RECORDS
        self._tokens: dict[object, frozenset[str]] = {}
        self._resemblance = Resemblance()
        self._is_nested = is_nested(records)
        counts = Counter(token for record in records for token in self.tokens(record))
        self.marks = [frozenset(token for token in self.tokens(each) if counts[token] == 1) for each in self.records]
        self.owners = {token: number for number, marks in enumerate(self.marks) for token in marks}
        page_text = WholePage(records[0].page).text()
        self.inside = frozenset(counts)
        self.outside = all_tokens(page_text) - self.inside
        self._page_text = compact(page_text)
        self._list_text = "".join(compact(_text(record)) for record in records)
        self._new_tokens = self.tokens(new_scope)
        self._new_text = "".join(map(compact, texts_in(new_scope)))
        rows = zip(self.records, *(values_in(item, self.records) for item in items), strict=True)
        self._kept_values = [list(filter(self._is_kept, chain(*values))) for _, *values in rows]
        self.surviving = [self.tokens(record) & self._new_tokens for record in self.records]
        self.survivors = list(filter(self._survives, range(len(self.records))))
        self._shares = {number: weight(self.marks[number] & self._new_tokens) or 1 for number in self.survivors}

    def _survives(self, number: int) -> bool:
        """Whether the new page has most of a Record's own words, a fair part of them in whole texts, or its name."""
        marks, values = self.marks[number], self._kept_values[number]
        whole_texts = [text for text in texts_in(self.records[number]) if compact(text) in self._new_text]
        intact = _phrases([*whole_texts, *values]) & self._new_tokens
        return (
            weight(marks & self._new_tokens) > _MOST_WORDS * weight(marks)
            or weight(marks & intact) > _INTACT_WORDS * weight(marks)
            or any(len(value) > 3 and _phrases([value]) <= marks and not re.search(r"\d", value) for value in values)
        )

    def _is_kept(self, value: str) -> bool:
        return _phrases([value]) <= self._new_tokens and compact(value) in self._new_text

    def tokens(self, scope: Scope) -> frozenset[str]:
        if (key := identity(scope)) not in self._tokens:
            nodes = nodes_of(scope) if scope.page.kind != "json" else ()
            own = [node for node in nodes if isinstance(node, Element)]
            links = [*own, *(link for node in nodes if not isinstance(node, Text) for link in node.select("a[href]"))]
            ends = {"/" + "/".join(href.split("/")[-2:]) for link in links if (href := link.attr("href"))}
            self._tokens[key] = _phrases(texts_in(scope)) | ends
        return self._tokens[key]

    def pairs(self, records: Sequence[Scope]) -> dict[int, int]:
        """Returns the position among `records` of each old Record that is found there."""
        claims = []
        for place, record in enumerate(records[: 2 * MAX_RECORDS]):
            shares = Counter[int]()
            for token in self.tokens(record) & self.owners.keys():
                shares[self.owners[token]] += min(len(token), 8)
            claims += [(share / self._shares[n], share, n, place) for n, share in shares.items() if n in self._shares]
        pairs: dict[int, int] = {}
        taken = set()
        for share, _, number, place in sorted(claims, key=lambda claim: (-claim[0], -claim[1])):
            if share >= _PAIRED_FROM and number not in pairs and place not in taken:
                pairs[number] = place
                taken.add(place)
        # Records with no word of their own are known by standing between two that are.
        for number in range(len(self.records)):
            place = pairs.get(number - 1, -1 if number == 0 else -2) + 1
            is_free = number not in pairs and 0 <= place < len(records) and place not in taken
            if is_free and self.surviving[number] and self.tokens(self.records[number]) <= self.tokens(records[place]):
                pairs[number] = place
                taken.add(place)
        return dict(sorted(pairs.items()))

    def fit(self, records: Sequence[Scope]) -> float:
        """Returns about 1 for the surviving Records, each whole and alone, with only their like among them."""
        pairs = self.pairs(records)
        if not pairs or not self.survivors or (is_nested(records) and not self._is_nested):
            return 0
        found = sum(self._wholeness(number, records[pairs[number]]) for number in self.survivors if number in pairs)
        models = [records[place] for place in spread(list(pairs.values()), 4)]
        judged = records[: max(pairs.values()) + 1] if self.is_cut_short else records[: 2 * MAX_RECORDS]
        taken = set(pairs.values())
        unpaired = [tokens for number, tokens in enumerate(self.surviving) if number not in pairs and tokens]
        extras = sum(self._worth(record, models, unpaired) for place, record in enumerate(judged) if place not in taken)
        return found / len(self.survivors) + min(extras / len(pairs), _MOST_FOR_EXTRAS)

    def is_foreign(self, record: Scope) -> bool:
        """Whether a Record's words were on the old page outside the list, as those of a menu or another list are."""
        if len(text := compact(_text(record))) > 3 and text in self._page_text and text not in self._list_text:
            return True
        tokens = all_tokens(_text(record))
        outside, unseen = weight(tokens & self.outside), weight(tokens - self.outside - self.inside)
        return outside > 0.3 * weight(tokens) and unseen < 0.2 * weight(tokens)

    def _wholeness(self, number: int, record: Scope) -> float:
        tokens, wanted = self.tokens(record), self.surviving[number]
        of_others = weight(token for token in tokens if self.owners.get(token, number) != number)
        litter = of_others + 0.3 * weight(tokens & self.outside)
        text, values = "".join(map(compact, texts_in(record))), self._kept_values[number]
        # A short value counts as much as a long one.
        has_values = (1 + sum(key_of(value) in text for value in values)) / (1 + len(values))
        return has_values * weight(tokens & wanted) / (weight(wanted) + litter)

    def _worth(self, record: Scope, models: Sequence[Scope], unpaired: list[frozenset[str]]) -> float:
        """Returns what an unpaired Record adds to the fit. It uses up the one of `unpaired` that it may be."""
        if not _text(record):
            return _EMPTY
        tokens = self.tokens(record)
        for index, old in enumerate(unpaired):
            if weight(old & tokens) > 0.7 * max(weight(old), weight(tokens & self.inside)):
                del unpaired[index]
                return _UNPAIRED
        if self.is_foreign(record) or weight(tokens - self.inside) < 0.15 * weight(tokens):
            return _FOREIGN  # A menu entry, or a second helping of an old Record.
        return _LIKE if nodes_of(record) and self._resemblance.of(record, models) >= _RESEMBLING else _UNLIKE
