"""Works out how a page sorts and filters a list that one answer gave it whole."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wiccap_scrapy.analysis.item_values import finder_of
from wiccap_scrapy.analysis.json_values import leaves_of
from wiccap_scrapy.direct.rows import Row, gives, rows_on
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, Node

_STATE = re.compile(r"status|state|visib|delet|archiv|hidden|draft|publish|active|enabled|listed", re.IGNORECASE)


class Arrangement(NamedTuple):
    kept: Node  # A Region for the rows that the page keeps. It does not sort, as that fails on a missing value.
    ordered: Node  # The same in the page's order, to compare with what the page showed.


class AnsweredList:
    """The Records of one answer, and the places in it of the rows that were shown."""

    def __init__(self, region: Node, answer: Page, shown: Sequence[Row]) -> None:
        self.region = region
        self.records: list[dict[str, Any]] = []
        self.places: list[int] = []
        if answer.kind != "json":
            return
        rows, scopes = rows_on(answer, region), finder_of(region.children[0]).find(WholePage(answer), True)
        places = [next((place for place, row in enumerate(rows) if gives(row, each)), -1) for each in shown]
        if len(rows) == len(scopes) and -1 not in places:
            self.records = [{leaf.path: leaf.value for leaf in leaves_of(scope)} for scope in scopes]
            self.places = list(dict.fromkeys(places))

    def arrangement(self) -> Arrangement | None:
        """Returns a filter by a state and an order by a key, one or both, that bring the shown rows to the top."""
        if not self.places:
            return None
        step = self.region.children[0].steps[0]
        assert isinstance(step, ByJson)
        filters = [(step.json, list(range(len(self.records))))]
        filters += [(f"{step.json} | [?{test}]", kept) for test, kept in self.state_tests().items()]
        for path, kept in filters:
            for order, places in self._orders(kept):
                if places[: len(self.places)] == self.places:
                    return Arrangement(self._reading(path), self._reading(path + order))
        return None

    def state_tests(self) -> dict[str, list[int]]:
        """Returns each test of a state that the shown rows pass and others fail, with the places of all that pass."""
        tests = {}
        for key in dict.fromkeys(key for record in self.records for key in record if _STATE.search(key)):
            states = [record.get(key, False) for record in self.records]
            values = {states[place] for place in self.places}
            if len(values) == 1:
                [value] = values
                kept = [place for place, state in enumerate(states) if state == value]
                if len(kept) < len(self.records):
                    tests[f"!({key})" if value is False else f"{key} == `{json.dumps(value)}`"] = kept
        return tests

    def _orders(self, kept: list[int]) -> Iterator[tuple[str, list[int]]]:
        """Yields what to add to a path for each order, with the places of the Records in that order."""
        yield "", kept
        if self.places == sorted(self.places):  # Rows are left out, and some order may put those last by chance.
            return
        yield " | reverse(@)", kept[::-1]
        for key in self.records[kept[0]]:
            values = {place: self.records[place].get(key, []) for place in kept}
            if {type(value) for value in values.values()} in ({str}, {int}, {float}, {int, float}):
                yield f" | sort_by(@, &{key})", sorted(kept, key=values.__getitem__)
                yield f" | reverse(sort_by(reverse(@), &{key}))", sorted(kept, key=values.__getitem__, reverse=True)

    def _reading(self, path: str) -> Node:
        return replace(self.region, children=(replace(self.region.children[0], steps=(ByJson(path),)),))
