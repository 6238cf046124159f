"""Turns a column into the ways of reading it: how far each value reaches, and which values follow the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from turbohtml import Element

from wiccap_scrapy.repair.columns import AlignedScopes, Column, first_of
from wiccap_scrapy.repair.locations import Location
from wiccap_scrapy.repair.roles import Roles

_Entry = tuple[Location, str, Element | None]  # Where a value begins, the kind of its extent, and its element.

_RUNS = ("same markup", "same tag", "same parent", "same label", "alone")
_LONGEST_AFFIX = 30  # Such as "By" before a name.


def readings_of(column: Column, new: AlignedScopes, multiple: bool) -> Iterator[Column]:
    """Yields the column once for each set of values that it may give. Each location then has one extent."""
    seen = set()
    kinds = dict.fromkeys(kind for location in column.values() for kind in location.extents if kind != "caption")
    for kind in kinds:
        for run in _RUNS if multiple else ("",):
            entries = {number: _run(location, kind, run, new.roles[number]) for number, location in column.items()}
            texts = tuple(tuple(first.extent(extent) for first, extent, _ in each) for each in entries.values())
            if texts not in seen:
                seen.add(texts)
                yield {number: _narrowed(each) for number, each in entries.items()}


def without_affixes(reading: Column, new: AlignedScopes, names: frozenset[str]) -> Column:
    """Returns a reading cut down to the values that structured data has under `names`, or else an empty one."""
    if not names or len(first_of(reading).values) > 1:
        return {}
    cut = {}
    for number, location in reading.items():
        text = location.text
        called = (value for value in new.roles[number].witnesses.values_called(names) if value in text)
        value = max(called, key=len, default="")
        if not (len(value) > 3 and 0 < len(text) - len(value) <= _LONGEST_AFFIX):
            return {}
        cut[number] = replace(location, extents={"value": value, "holder": text}, followers=(), members=())
    return cut


def _narrowed(entries: Sequence[_Entry]) -> Location:
    (first, kind, _), *rest = entries
    caption = {"caption": first.extents["caption"]} if "caption" in first.extents else {}
    return replace(
        first,
        extents={"value": first.extent(kind), **caption},
        depths={"value": first.depths.get(kind, 0)},
        after=first.beyond.get(kind, first.after),
        followers=tuple(location.extent(extent) for location, extent, _ in rest),
        members=tuple(element for _, _, element in entries if element),
    )


def _run(first: Location, kind: str, run: str, roles: Roles) -> Sequence[_Entry]:
    """Returns a value with those that follow it."""
    peers = _peers(first, kind, roles) if run else []
    start = next((place for place, entry in enumerate(peers) if entry[0] is first), None)
    if start is None:
        return [(first, kind, None)]
    following, element = peers[start:], peers[start][2]
    if run == "alone":
        return following[:1]
    if run == "same markup":
        step = first.path[first.depths.get(kind, 0) :][:1]
        return [each for each in following if each[0].path[each[0].depths.get(each[1], 0) :][:1] == step]
    if run == "same parent" and element:
        return [each for each in following if each[2] and each[2].parent == element.parent]
    if run == "same label":
        return list(takewhile(lambda each: not each[0].label.is_marked or each[0].label == first.label, following))
    return following


def _peers(first: Location, kind: str, roles: Roles) -> Sequence[_Entry]:
    if kind in first.depths and not first.is_after_colon:
        depth = first.depths[kind]
        return roles.starting_elements.get((first.path[depth].partition(".")[0], *first.path[depth + 1 :]), [])
    if kind == "line":
        return []
    alike = (each for each in roles.locations if each.path == first.path and each.attribute == first.attribute)
    return [(each, kind, None) for each in alike if each is first or not (each.is_after_colon or each.is_label)]
