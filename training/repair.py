"""Which new field is this old one: `python -m training repair FOLDER...`.

A FOLDER holds any of the suites `redesigns`, `details` and `lists`, with a folder and a truth.json for each site.
A redesign also has rule.xml, old/ and new/. The other sites are given seeded redesigns, with the same and with other
items. Pages of two sites that have a field of one name stand for the deepest redesign.
"""

import html
import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from training import Example, choices
from training.rebuilding import rebuilt
from wiccap_scrapy import load_rule
from wiccap_scrapy.analysis.item_ranking import Sample, best_item
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.repair.columns import AlignedScopes, Column, PairedScopes
from wiccap_scrapy.repair.features import Sought
from wiccap_scrapy.repair.reading import column_of, reads_json, values_in
from wiccap_scrapy.repair.searching import candidates
from wiccap_scrapy.repair.words import mostly
from wiccap_scrapy.rule.model import Node, Rule

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.redesigns import CHANGES, Redesign

_AGAINST = """
    absence became_fragment became_hidden cut_differs declared_as_more declared_as_other declared_elsewhere frozen
    heading_differs label_gained label_lost label_of_another label_stands_elsewhere label_under_other_heading
    link_differs moved_to_head moved_to_margin now_follows_text other_attribute other_signs relabelled
    repeats_itself run_ends_early run_starts_late same_but_relabelled topic_differs value_stands_elsewhere
    was_elsewhere words_changed_on_same_page words_were_elsewhere
"""
SIGNS = dict.fromkeys(_AGAINST.split(), -1)
FITTING = choices
PENALTY = 3.0
_REAL = 4  # The weight of a real redesign, where a made one has 1.
_REMOVED = 0.1  # The weight of a choice with its answer taken out.
_PARTNERS = 3
_LARGE = 150_000  # Characters. Of such pages one is taken, as a real redesign mostly has.

_Truth = Mapping[str, Sequence[str]]  # Each field's text on each page; empty if it is gone.


class _Side(NamedTuple):
    """Pages of one design, with the Items that read them, or else the texts that are to be found."""

    site: str
    pages: AlignedScopes
    items: Sequence[Node]
    truth: _Truth


def examples(folder: Path) -> Iterator[Example]:
    sides: list[_Side] = []
    for path in sorted(folder.glob("redesigns/*/truth.json")):
        yield from _real(path.parent, sides)
    for path in sorted(folder.glob("details/*/truth.json")):
        truth = json.loads(path.read_text())
        sources = [_source(path.parent / name) for name in sorted(truth)[:6]]
        yield from _seeded(path.parent.name, sources, [truth[name] for name in sorted(truth)], sides)
    for path in sorted(folder.glob("lists/*/truth.json")):
        name, rows = max(json.loads(path.read_text()).items(), key=lambda page: len(page[1]))
        records = dict(_records(_source(path.parent / name), rows[:10]))
        yield from _seeded(path.parent.name, list(records), list(records.values()), [])
    yield from _across_sites(sides)


def _real(site: Path, sides: list[_Side]) -> Iterator[Example]:
    items = [node for node in load_rule(site / "rule.xml").root.children if node.kind == "Item"]
    rows = json.loads((site / "truth.json").read_text())
    names = sorted(rows)[:2]
    if items:
        old, new = (_aligned([_source(site / side / name) for name in names]) for side in ("old", "new"))
        truth = {item.name: [rows[name].get(item.name) or "" for name in names] for item in items}
        before, after = _Side(site.name, old, items, _read(items, old)), _Side(site.name, new, (), truth)
        sides += [before, after]
        yield from _choices("real", before, after, _REAL)
        if len(names) > 1:
            yield from _choices("real, other items", before, after, _REAL, turn=1)


def _seeded(site: str, sources: list[str], rows: Sequence[_Truth], sides: list[_Side]) -> Iterator[Example]:
    if len(sources) < 2:
        return
    count = 1 if len(sources[0]) > _LARGE else len(sources) // 2
    same, other = sources[:count], sources[count : 2 * count]
    old, later = _aligned(same), _aligned(other)
    items = list(_learned(old, rows, later))
    before, unchanged = _Side(site, old, items, _read(items, old)), _Side(site, later, (), _read(items, later))
    sides += [before, unchanged]
    yield from _choices("unchanged", before, unchanged)
    for seed, known in enumerate((before, unchanged, unchanged, unchanged) if items and count > 1 else ()):
        pages, truth = rebuilt(f"{site} {seed}", known.pages, items, may_join=known is before)
        new = AlignedScopes(_aligned(pages).scopes, old.labels())
        yield from _choices(f"rebuilt {seed}", before, _Side(site, new, (), truth))
    rule = Rule(Node("Wiccap", "Page", children=tuple(items)))
    cases = [("same", same, before, CHANGES), ("other", other, unchanged, CHANGES)]
    cases.append(("shifted", other, unchanged, ("removed", "order")))
    if count > 1:
        cases += [("same, shifted", same, before, ("removed", "order")), ("other again", other, unchanged, CHANGES)]
    for case, pages, known, changes in cases if items else ():
        redesign = Redesign(f"{site} {case}", same + other, rule, changes)
        made = [redesign.apply(page) for page in pages]
        removed = set().union(*(page.removed for page in made))
        elsewhere = set().union(*(page.elsewhere for page in made))
        truth = {name: [""] * count if name in removed else texts for name, texts in known.truth.items()}
        new = AlignedScopes(_aligned([page.html for page in made]).scopes, old.labels())
        yield from _choices(case, before, _Side(site, new, (), {n: truth[n] for n in truth.keys() - elsewhere}))


def _across_sites(sides: Sequence[_Side]) -> Iterator[Example]:
    for number, after in enumerate(sides):
        others = [side for side in sides if side.items and side.site != after.site]
        others = [side for side in others if len(side.truth.keys() & after.truth.keys()) > 1]
        shown = after._replace(truth={name: texts for name, texts in after.truth.items() if all(texts)})
        for before in random.Random(number).sample(others, min(_PARTNERS, len(others))):
            yield from _choices(f"from {before.site} {number}", before, shown, 1 / _PARTNERS)


def _choices(case: str, before: _Side, after: _Side, weight: float = 1, turn: int = 0) -> Iterator[Example]:
    count = min(len(before.pages.scopes), len(after.pages.scopes))
    paired = PairedScopes(before.pages, after.pages, {number: (number + turn) % count for number in range(count)})
    for item in before.items:
        old = column_of(item, paired.old, values_in(item, paired.old.scopes))
        if not old or item.name not in after.truth:
            continue
        current = column_of(item, paired.new, values_in(item, paired.new.scopes)) if before.site == after.site else {}
        truth = list(map(_letters, after.truth[item.name]))
        found = []
        is_joined = not any(true in map(_letters, texts) for true, texts in zip(truth, paired.new.texts, strict=False))
        is_joined = is_joined and case == "rebuilt 0"
        for match in candidates(Sought(old, paired, item.name, item.multiple), current):
            answer = "|".join(f"{number} {_text(match.column, number)}" for number in match.column)
            is_right = _is_right(match.column, old, truth, is_joined)
            found.append(Example(after.site, match.features, is_right, f"{case}: {item.name}", weight, answer))
        if any(each.is_right for each in found):
            wrong = (each for each in found if not each.is_right and not _overlaps(each.answer, truth))
            yield from (replace(each, choice=f"{each.choice}, removed", weight=weight * _REMOVED) for each in wrong)
            yield from found
        elif not any(truth) or (case == "real" and count == 1):  # Otherwise the label may be at fault.
            yield from found


def _is_right(new: Column, old: Column, truth: Sequence[str], is_joined: bool) -> bool:
    was_cut = is_joined or mostly(_letters(location.holder) != _letters(location.text) for location in old.values())
    verdicts = [
        bool(truth[number])
        and (truth[number] in _text(new, number) if was_cut else truth[number] == _text(new, number))
        for number in new
    ]
    return 4 * sum(verdicts) > 3 * max(len(new), sum(map(bool, truth)))


def _overlaps(answer: str, truth: Sequence[str]) -> bool:
    """Whether an answer has a part of the true text, and so would have been removed with it."""
    number, _, text = answer.partition("|")[0].partition(" ")
    true = truth[int(number)]
    return bool(true) and (text[:30] in true or true[:30] in text)


def _learned(old: AlignedScopes, rows: Sequence[_Truth], later: AlignedScopes) -> Iterator[Node]:
    for name, labelled in rows[0].items():
        values = tuple(filter(None, map(_plain, labelled)))
        if values and all(next(old.indexes[0].occurrences(value), None) for value in values):
            others = [*old.indexes[1:3], later.indexes[0]]
            best = best_item(name, [Sample(old.indexes[0], values)], others, len(values) > 1)
            if best and best.accuracy == 1 and not reads_json(best.node):
                yield best.node


def _records(source: str, rows: Sequence[Sequence[str]]) -> Iterator[tuple[str, _Truth]]:
    """Yields each Record of a list as a page of its own: the smallest element that has all of its texts."""
    index = TextIndex(WholePage(Page("http://site.test/", source)))
    for row in rows:
        shown = [text for text in map(_plain, row) if next(index.occurrences(text), None)]
        holders = defaultdict(set)
        for text in shown:
            for start, _ in index.occurrences(text):
                for element in index.ancestors(index.chunks[index.chunk_at(start)]):
                    holders[element].add(text)
        whole = [element for element, texts in holders.items() if len(texts) == len(set(shown)) > 1]
        if whole and len((element := min(whole, key=lambda each: len(each.text))).text.split()) < 200:
            markup = f"<table>{element.html}</table>" if element.tag in ("tr", "td") else element.html
            yield markup, {f"f{number}": [cell] for number, cell in enumerate(row)}


def _read(items: Sequence[Node], pages: AlignedScopes) -> _Truth:
    return {item.name: [" ".join(values) for values in values_in(item, pages.scopes)] for item in items}


def _aligned(sources: Sequence[str]) -> AlignedScopes:
    return AlignedScopes([WholePage(Page("http://site.test/", source)) for source in sources])


def _source(path: Path) -> str:
    return Page.from_bytes("", path.read_bytes()).source


def _plain(labelled: str) -> str:
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", labelled)).split())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _text(column: Column, number: int) -> str:
    return _letters("".join(column[number].values))
