"""Examples for the `locator` model: will this locator give the right value on a page that it has not seen?

A folder holds `details/SITE/` and `lists/SITE/`, each with pages and a `truth.json`. For details it maps each page's
file name to {field: [values]}, and for lists to rows of texts. Pages take turns as the example, and every locator that
`learn` would weigh is judged on the pages that it was not shown. A site's few pages are too alike to tell what lasts,
so a locator is also judged on a copy that has been restyled, and on one that lacks the value.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape
from pathlib import Path

from training import Example
from wiccap_scrapy.analysis.class_names import is_layout
from wiccap_scrapy.analysis.item_ranking import Ranked, Sample, rank_item
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.structured_candidates import structured_data_of
from wiccap_scrapy.analysis.text_index import TextIndex, bare
from wiccap_scrapy.api.pages import read_page
from wiccap_scrapy.learn.records import learn_list
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import Node

PENALTY = 10
_FAULTS = """cost ambiguous inexact whole_scope by_position by_neighbour by_content by_link_target by_looks by_regex
    regex_has_words by_pattern by_text_before ends_in_bare_tag text_node from_attribute embedded
    in_margin in_link in_image
    misses misses_by_label never_found outvoted ever_outvoted unlike wrong_kind ever_wrong_kind other_count repeats
    constant other_tags other_text_before other_text_after other_label other_marked_label"""
_MERITS = "declared declared_as_json echoes_field by_hook by_marked_label ends_in_main_heading near_heading"
SIGNS = dict.fromkeys(_FAULTS.split(), -1) | dict.fromkeys(_MERITS.split(), 1)
_RIGHT = 0.9  # The F1 from which a page's values count as right, since labels have slips.
_RIGHT_COLUMN = 0.98
_TURNS = 3
_MOST_PAGES = 6
_MOST_LOCATORS = 60
_FREE_FIELDS = 3
_EDITED_WEIGHT = 0.4  # Of an edited copy, where the real pages together weigh 1.
_EDITED_SHARE = 0.3
_LABEL_ROOM = 30  # In characters. What a value's row may hold besides the value.

Truth = list[dict[str, tuple[str, ...]]]


def examples(folder: Path) -> Iterator[Example]:
    """Yields the examples of every site in the folder."""
    for kind, examples_of in (("details", _details), ("lists", _lists)):
        for path in sorted(folder.glob(f"{kind}/*/truth.json")):
            truth = dict(sorted(json.loads(path.read_bytes()).items())[:_MOST_PAGES])
            pages = [TextIndex(WholePage(read_page(path.with_name(name)))) for name in truth]
            yield from examples_of(path.parent.name, pages, list(truth.values()))


def _plain(text: str) -> str:
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", text)).split())


def _f1(found: Sequence[str], wanted: Sequence[str]) -> float:
    left = Counter(map(bare, wanted))
    for value in found:
        # A label may be the relative form of an address.
        alike = (key for key in +left if key == bare(value) or ("://" in value and bare(value).endswith(key)))
        left[next(alike, "")] -= 1
    right = len(wanted) - (+left).total()
    return 2 * right / (len(found) + len(wanted)) if found or wanted else 1


def _details(site: str, pages: list[TextIndex], rows: list[dict[str, list[str]]]) -> Iterator[Example]:
    labelled = [{name: tuple(map(_plain, values)) for name, values in row.items() if values} for row in rows]
    for truth in (labelled, _declared_and_shown(pages, labelled)):
        for turn in range(min(len(pages), _TURNS if truth is labelled else 1)):
            for name in truth[turn]:
                yield from _field(site, name, turn, pages, truth, is_free=truth is not labelled)


def _declared_and_shown(pages: list[TextIndex], labelled: Truth) -> Truth:
    """Returns further fields for free: values that each page both declares and shows, and that vary."""
    rows = []
    for page, known in zip(pages, labelled, strict=True):
        data, taken = structured_data_of(page), {bare(value) for values in known.values() for value in values}
        single = (each for each in data.declared if len(each.values) == 1 and bare(each.values[0]) not in taken)
        rows.append({each.name: each.values for each in single if data.shown_at(each.values[0])})
    names = [name for name in rows[0] if all(name in row for row in rows) and len({row[name] for row in rows}) > 1]
    return [{name: row[name] for name in names[:_FREE_FIELDS]} for row in rows]


def _field(site: str, name: str, turn: int, pages: list[TextIndex], truth: Truth, is_free: bool) -> Iterator[Example]:
    """Yields the examples for one field: with no further page to try, with some, and with one that lacks it."""
    rest = [(pages[n % len(pages)], truth[n % len(pages)].get(name, ())) for n in range(turn + 1, turn + len(pages))]
    values = truth[turn][name]
    count = min(2, len(rest) - 1)
    settings = [([], rest)]
    if count:
        settings.append(([page for page, _ in rest[:count]], rest[count:]))
    if count and turn and (gap := _without(*rest[0])):
        settings.append(([TextIndex(gap), *(page for page, _ in rest[1:count])], rest[count:]))
    last, wanted = rest[-1]
    lacking = _without(last, wanted)
    for setting, (others, unseen) in enumerate(settings):
        ranked = rank_item(name, [Sample(pages[turn], values)], others, len(values) > 1)
        if is_free:  # The labels came from the declared data, so it can't be judged by them.
            ranked = [each for each in ranked if "declared" not in each.features]
        ranked = _some(ranked)
        for each in ranked:
            share = 1 / len(ranked)
            for number, (page, expected) in enumerate(unseen):
                choice = f"{name} {turn} {setting} {number}"
                yield Example(site, each.features, _gives(each, page.scope, expected), choice, share / len(unseen))
            yield Example(site, each.features, _gives(each, _restyled(last), wanted), weight=share * _EDITED_WEIGHT)
            if lacking:
                is_right = _gives(each, lacking, ()) or _gives(each, lacking, wanted)
                is_right = is_right and _gives(each, last.scope, wanted)
                yield Example(site, each.features, is_right, weight=share * _EDITED_WEIGHT)


def _gives(item: Ranked, page: Scope, wanted: Sequence[str]) -> bool:
    return _f1(_read(item.node, page), wanted if item.node.multiple else wanted[:1]) >= _RIGHT


@lru_cache(maxsize=4096)
def _read(node: Node, page: Scope) -> tuple[str, ...]:
    return next(read_values(node, [page]))


@lru_cache(maxsize=8)
def _restyled(index: TextIndex) -> WholePage:
    """Returns the page with some utility classes gone and some empty elements added, as everyday edits leave it."""
    page, chance = index.scope.page, random.Random(0)

    def with_neighbour(tag: re.Match[str]) -> str:
        return f"<{tag[1]}></{tag[1]}>{tag[0]}" if chance.random() < _EDITED_SHARE else tag[0]

    def with_fewer(classes: re.Match[str]) -> str:
        kept = (name for name in classes[1].split() if not is_layout(name) or chance.random() > _EDITED_SHARE)
        return f' class="{" ".join(kept)}"'

    source = re.sub(r"(?<=[>\s])<(div|p|li|span|tr|table)\b", with_neighbour, page.source)
    return WholePage(Page(page.url, re.sub(r' class="([^"]*)"', with_fewer, source)))


def _some(ranked: list[Ranked]) -> list[Ranked]:
    """Returns the most accurate locators, thinned out in an order that the present model has no part in."""
    best = max((each.accuracy for each in ranked), default=0)
    accurate = sorted((each for each in ranked if each.accuracy == best), key=lambda each: (each.cost, str(each.node)))
    half = _MOST_LOCATORS // 2
    return accurate[:half] + spread(accurate[half:], half)


def _without(index: TextIndex, values: Sequence[str]) -> WholePage | None:
    """Returns the page without the rows that show a value, where a good locator gives nothing and not a neighbour."""
    if len(values) != 1:
        return None
    page = index.scope.page
    source = page.source
    for occurrence in find_occurrences(index, values[0])[:3]:
        if occurrence.holder and not occurrence.attribute:
            line = [occurrence.holder, *index.ancestors(occurrence.holder)]
            rows = [each for each in line if len(bare(each.text)) <= len(bare(values[0])) + _LABEL_ROOM]
            if rows and rows[-1].tag not in ("title", "head"):
                start, end = page.spans.outer(rows[-1])
                source = source[:start] + " " * (end - start) + source[end:]
    return WholePage(Page(page.url, source)) if source != page.source else None


def _lists(site: str, pages: list[TextIndex], tables: list[list[list[str]]]) -> Iterator[Example]:
    rows = [
        {f"f{n}": (_plain(text),) for n, text in enumerate(row) if bare(_plain(text))} for row in max(tables, key=len)
    ]
    page = pages[tables.index(max(tables, key=len))]
    found = learn_list(page, rows[:2], [], frozenset())
    records = [TextIndex(each) for each in found.segmentation.apply(page.scope)] if found else []
    # Each row is paired with the first free Record that shows all of it.
    pairs, free = [], iter(records)
    for row in rows[:80]:
        ahead = list(free)
        holding = (n for n, each in enumerate(ahead[:5]) if all(find_occurrences(each, v[0]) for v in row.values()))
        number = next(holding, None)
        free = iter(ahead if number is None else ahead[number + 1 :])
        if number is not None:
            pairs.append((ahead[number], row))
    for turn, start in enumerate(spread(range(len(pairs) - 1), _TURNS)):
        given = pairs[start : start + 1 + turn % 2]
        others = spread([record for record, _ in pairs[:start] + pairs[start + 2 :]], min(len(pairs) // 2, 12))
        for name in given[0][1]:
            ranked = _some(rank_item(name, [Sample(record, row[name]) for record, row in given if name in row], others))
            for each in ranked:
                got = read_values(each.node, [record.scope for record, _ in pairs])
                right = sum(_f1(values, row.get(name, ())) == 1 for values, (_, row) in zip(got, pairs, strict=True))
                yield Example(
                    site, each.features, right >= _RIGHT_COLUMN * len(pairs), f"{name} {turn}", 1 / len(ranked)
                )
