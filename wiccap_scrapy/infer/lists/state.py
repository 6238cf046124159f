"""Finds the main list in a JSON response, or in the state of a page that shows it only in part or only by script."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median_low

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.json_lists import JsonList, json_lists
from wiccap_scrapy.analysis.json_values import item_for, leaves_of, own_link
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.structured_data import usual_name
from wiccap_scrapy.analysis.value_kinds import is_price
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.lists.columns import values_of
from wiccap_scrapy.infer.lists.embedded import FEWEST_RECORDS, MOST_FIELDS, TELLING, TITLES, USUAL
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.learn.json_fields import NEARLY_ALL
from wiccap_scrapy.learn.json_records import LearnedJsonList, learn_json_list
from wiccap_scrapy.locators.json_entries import JsonEntry
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.rule.model import Node

_MOST_FIELDS_OF_JSON = 40  # A response holds nothing but data.
_SAMPLED_RECORDS = 50
_NESTED = 0.6  # What a value counts for with each level further in.
_OTHER_TITLES = ("display_name", "item_name", "product_name", "product_title", "short_title")
_MACHINERY = re.compile(r"__|_links$")
_BESIDE = frozenset({"review", "reviews", "@graph"})
_VAGUE_LISTS = frozenset({"items", "edges", "nodes", "props", "pageProps", "pages", "queries", "hits"})


def state_list(pages: Scopes) -> FoundList | None:
    """Returns the main list in the first page's JSON or embedded state."""
    page = pages.scopes[0].page
    lists = [each for each in json_lists(page) if _BESIDE.isdisjoint(each.keys)]
    of_things = [each for each in lists if _is_of_things(each)]
    if page.kind == "json" and not of_things:
        of_things = json_lists(page)
    # The variants of the products may be more than the products.
    around = tuple(f"{each.path}." for each in of_things if len(each.entries) >= FEWEST_RECORDS and _has_title(each))
    outermost = [each for each in of_things if not each.path.startswith(around)]
    main = max(outermost, key=_bulk, default=None)
    return _found(main, pages, ()) if main else None


def whole_list(shown: FoundList, pages: Scopes) -> list[FoundList]:
    """Returns the list in the first page's embedded state if the shown one is only a part of it, and else that one.

    Where the state lacks a field that tells the shown Records apart, it returns both, so that nothing is lost.
    """
    page = pages.scopes[0].page
    records = shown.segmentation.apply(pages.scopes[0])
    count = len(records)
    if not any(len(each.entries) > count for each in json_lists(page)):
        return [shown]
    columns = [each for each in shown.content if isinstance(each, FoundItem) and each.values and not each.node.multiple]
    learned = _longer_list(page, columns, records)
    if learned is None:
        return [shown]
    held = [each for place, each in enumerate(columns) if str(place) in learned.items]
    if not _can_stand_for(held, columns):
        return [shown]  # It is a table in which a script looks things up, such as each product's colours.
    whole = _found(learned.listed, pages, [item.node.steps for item in learned.items.values()])
    if whole is None:
        return [shown]
    lacking = [each for each in columns if each not in held and _tells_apart(each, columns)]
    if not lacking:
        return [whole]
    whole.warnings += (
        f"The page shows {count} Records. Its embedded data has {learned.good}, but without such values as "
        f"{lacking[0].all_values[0][:40]!r}. The rule has both lists: delete the one that you don't need.",
    )
    return [whole, shown]


def _longer_list(page: Page, columns: Sequence[FoundItem], records: Sequence[Scope]) -> LearnedJsonList | None:
    """Returns the list in the state that has the shown Records and more. Its Items are named by the columns' places."""
    read = [read_values(each.node, records) for each in columns]
    rows = [{str(place): values for place, values in enumerate(row) if values} for row in zip(*read, strict=True)]
    learned = learn_json_list(page, rows, fewest=len(records) + 1)
    if learned is None or len(set(map(id, learned.examples))) < NEARLY_ALL * len(records):
        return None
    # Its further entries may be other things, such as breadcrumbs.
    filled = [sum(map(bool, read_values(item.node, learned.listed.records))) for item in learned.items.values()]
    return learned if filled and median_low(filled) > len(records) else None


def _can_stand_for(held: Sequence[FoundItem], columns: Sequence[FoundItem]) -> bool:
    """Whether some of a list's columns have its title and a price, and at least half of its text."""
    prices = [each for each in columns if is_price(each.all_values[0])]
    titles = [each for each in columns if each.role == "title"]
    if any(wanted and not set(wanted).intersection(held) for wanted in (prices, titles)):
        return False
    own, every = (sum(len(value) for item in each for value in values_of(item)) for each in (held, columns))
    return 2 * own >= every


def _tells_apart(column: FoundItem, columns: Sequence[FoundItem]) -> bool:
    """Whether a column is a text that nearly all Records have, that few share, and that is no former price or rank."""
    values, count = values_of(column), max(len(each.values) for each in columns)
    if column.part_of or column.role or all(re.fullmatch(r"\W?\d{1,3}\W?", value) for value in values):
        return False
    return len(values) >= NEARLY_ALL * count and 2 * len(set(values)) > count


def _has_title(listed: JsonList) -> bool:
    keys = {key for entry in listed.entries[:3] for key in entry if _words(key)[-1] in TITLES and len(_words(key)) <= 2}
    titles = {entry[key] for entry in listed.entries for key in keys if isinstance(entry.get(key), str)}
    return len(titles) >= FEWEST_RECORDS


def _is_of_things(listed: JsonList) -> bool:
    if not _has_title(listed):
        return False
    leaves = (leaf for entry in listed.entries[:3] for leaf in leaves_of(Data(listed.page, entry)))
    is_response = listed.page.kind == "json"
    # In a response, a group with a name is not told from a thing by anything else.
    telling = (leaf for leaf in leaves if len(leaf.keys) <= 3 and not (is_response and "[" in leaf.path))
    return any(TELLING.search(_name(leaf.keys)) or leaf.keys[-1].endswith(("_at", "At")) for leaf in telling)


def _bulk(listed: JsonList) -> float:
    """Returns about how much its entries say, apart from their own lists."""
    sample = spread(listed.entries, _SAMPLED_RECORDS)
    leaves = (leaf for entry in sample for leaf in leaves_of(Data(listed.page, entry)) if "[" not in leaf.path)
    distinct = {(leaf.keys, str(leaf.value)[:40]) for leaf in leaves}
    return sum(len(text) * _NESTED ** len(keys) for keys, text in distinct) * len(listed.entries) / len(sample)


def _found(listed: JsonList, pages: Scopes, shown: Collection[object]) -> FoundList | None:
    """Returns the list with its fields. `shown` has the steps of the Items that give what the page shows."""
    page, segmentation = listed.page, listed.segmentation
    found = [segmentation.apply(scope) for scope in pages.scopes.values()]
    records = Scopes(dict(enumerate(record for each in found for record in each)))
    most = _MOST_FIELDS_OF_JSON if page.kind == "json" else MOST_FIELDS
    content = list(islice(_state_fields(page, records, shown), most))
    labels = [_spelled([key]) for key in listed.keys[-2:] if key not in _VAGUE_LISTS and key.endswith("s")][-1:]
    length = sum(len(value) for each in content for value in each.all_values)
    if not content:
        return None
    return FoundList(segmentation, [*content], None, tuple(labels), length, all(found), None, tuple(listed.warnings()))


def _options(page: Page, records: Sequence[Scope], shown: Collection[object]) -> list[tuple[str, Node, JsonEntry]]:
    """Returns each possible field's name, Item and leaf, those that the page shows and those with usual names first."""
    sample = spread(records, _SAMPLED_RECORDS)
    leaves = {leaf.path: leaf for record in sample for leaf in leaves_of(record, every=True) if len(leaf.keys) <= 3}
    options = [(*_named_item(leaf, shown), leaf) for leaf in leaves.values() if not _MACHINERY.match(leaf.keys[0])]
    options.sort(key=lambda each: _rank(shown, *each))
    if page.kind == "html" and (link := own_link(page, records)):
        options.insert(1, ("url", link, JsonEntry(("url",), "", "")))
    return options


def _state_fields(page: Page, records: Scopes, shown: Collection[object]) -> Iterator[FoundItem]:
    """Yields the fields that are worth an Item."""
    owners = list(records.scopes)
    seen: list[object] = []
    taken = set()
    for name, node, leaf in _options(page, [*records.scopes.values()], shown):
        values = {owner: tuple(read) for owner, read in zip(owners, records.read(node, owners), strict=True) if read}
        is_common = 2 * len(values) >= len(owners)
        is_telling = len(set(values.values())) > 1 and (is_common or "price" in name) and values not in seen
        if is_telling or (values and (page.kind == "json" or node.steps in shown or name == "price")):
            seen.append(values)
            role = _spelled(leaf.keys) if name in taken else name
            taken.add(role)
            item, is_typed = replace(node, optional=not is_common), not isinstance(leaf.value, str)
            yield FoundItem(item, values, None, (), role=role, source="its key", is_typed=is_typed)


def _rank(shown: Collection[object], name: str, item: Node, leaf: JsonEntry) -> tuple[bool, ...]:
    is_title, is_flag = name == "title" and not item.multiple, isinstance(leaf.value, bool)
    return not is_title, item.steps not in shown, item.multiple, not USUAL.fullmatch(name), is_flag


def _named_item(leaf: JsonEntry, shown: Collection[object]) -> tuple[str, Node]:
    """Returns a leaf's name and Item. Cents become units where the key says so, or the page shows them so."""
    multiple = "[]" in leaf.path
    in_units = item_for(leaf, "cents", multiple=multiple)
    says_cents = type(leaf.value) is int and not {"cents", "cent"}.isdisjoint(_words(leaf.keys[-1]))
    if not says_cents and in_units.steps not in shown:
        return _name(leaf.keys), item_for(leaf, multiple=multiple)
    last = "_".join(word for word in _words(leaf.keys[-1]) if word not in ("cents", "cent", "in"))
    return _name([*leaf.keys[:-1], last or "amount"]), in_units


def _name(keys: Sequence[str]) -> str:
    """Returns the usual name for the value under some keys. The id of a brand is not the Record's id."""
    keys = [key for key in keys if key != "rendered"] or keys
    name = usual_name(keys)
    if len(keys) == 1 and name in _OTHER_TITLES:
        return "title"
    if len(keys) == 1 or name in ("price", "currency", "rating") or name != usual_name(keys[-1:]):
        return name
    return _spelled(keys[-2:])


def _spelled(keys: Sequence[str]) -> str:
    return "_".join(word for key in keys for word in _words(key))


def _words(key: str) -> list[str]:
    return words_in(key) or [key]
