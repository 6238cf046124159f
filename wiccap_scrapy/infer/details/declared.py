"""The fields that the pages' structured data gives for the thing that they are about."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.shapes import URL
from wiccap_scrapy.analysis.structured_candidates import is_text_of_entries, ways_through_sections
from wiccap_scrapy.analysis.structured_data import NamedValue
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.details.pages import DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.rule.model import ByPath, FirstOf

# schema.org's types and properties for the site and the page itself, and for other things than the page's subject.
_SITE_TYPES = re.compile(
    r"Web(Site|Page)|\w+Page|\w*Organization|Corporation|\w+List|ListItem|ImageObject|SiteNavigationElement|WP\w+|Thing"
    r"|Comment|Question|SearchAction|ContactPoint",
    re.IGNORECASE,
)
_SIDE_KEYS = re.compile(
    r"publisher|potentialAction|isPartOf|mainEntityOfPage|hasPart|speakable|breadcrumb|video|associatedMedia|logo|sameAs"
    r"|reviews?|comment|is(Related|Similar)To|hasVariant|itemReviewed|interactionStatistic|(best|worst)Rating|position"
    r"|inLanguage|isAccessibleForFree|copyright\w+|wordCount|thumbnail\w*|priceValidUntil|shippingDetails|has\w+Policy"
    r"|creditText|url|mainEntity|productID"
)
_PLAIN_KEYS = frozenset({"name", "text"})  # Of a thing that the subject only refers to, such as its author.
_OPEN_KEYS = frozenset({"offers", "aggregateRating", "address", "geo", "location", "jobLocation", "baseSalary"})
_OPEN_KEYS |= {"nutrition", "additionalProperty", "reviewRating", "priceSpecification"}
_META_TAGS = re.compile(
    r"og:(description|image)|description|author|article:(published_time|section|tag)|(og|product):price:\w+|product:brand"
)
_SEVERAL = frozenset({"ingredients", "instructions", "step", "tool", "supply", "actor"})


def declared_fields(pages: DetailPages, everything: bool) -> list[FoundItem]:
    """Returns the subject's properties, then what meta tags add to them. `everything` takes other things' too."""
    by_locator: dict[object, list[NamedValue]] = defaultdict(list)
    for page in pages.each:
        for named in page.data.declared:
            by_locator[named.every].append(named)
    subjects = _subjects(pages)
    if not subjects and not any(page.heading for page in pages.each):
        by_locator.update(_from_state(pages))
    main: dict[str, FoundItem] = {}
    rest = []
    for same in sorted(by_locator.values(), key=lambda same: _rank(same[0], subjects)):
        named = same[0]
        varies = len({each.values for each in same}) > 1 or len(pages) == 1
        if not _is_main(named, subjects, varies):
            rest += [_field(pages, same, is_main=False)] if everything and varies else []
        elif named.name not in main:
            main[named.name] = _field(pages, same, is_main=True)
        elif len(main[named.name].values) < len(pages):
            main[named.name] = _with_fallback(pages, main[named.name], _field(pages, same, is_main=True))
    usual = [field for field in main.values() if 2 * len(field.values) >= len(pages) or everything]
    return [field for field in (*usual, *rest) if field.values]


def _from_state(pages: DetailPages) -> dict[object, list[NamedValue]]:
    """Returns the subject of pages that a script draws: in its state, the object that has the page's title."""
    first = pages.each[0]
    titled = (
        named.path[:-1]
        for named in first.data.state
        if named.path[-1] in ("name", "title", "headline")
        and len(named.values) == 1
        and compact(named.values[0]) in first.title
    )
    home = next(titled, None)
    by_locator: dict[object, list[NamedValue]] = defaultdict(list)
    if home is None:
        return by_locator
    for page in pages.each:
        for named in page.data.state:
            if named.path[:-1] == home or (named.path[:-2] == home and named.path[-1] in ("name", "amount", "value")):
                by_locator[named.every].append(replace(named, path=named.path[len(home) :]))
    return by_locator


def _with_fallback(pages: DetailPages, first: FoundItem, second: FoundItem) -> FoundItem:
    """Returns a field that also reads from a second place, if some page has it only there."""
    if second.values.keys() <= first.values.keys() or first.node.multiple != second.node.multiple:
        return first
    node = replace(first.node, steps=(FirstOf((tuple(locators_of(first.node)), tuple(locators_of(second.node)))),))
    both = pages.read(node, None)
    return replace(first, node=both.node, values=both.values)


def _subjects(pages: DetailPages) -> list[str]:
    """Returns the types of the things that the pages are about, the most fully described first."""
    sizes = Counter[str]()
    for page in pages.each:
        for named in page.data.declared:
            if named.source != "meta tags" and not _SITE_TYPES.fullmatch(named.path[0]):
                sizes[named.path[0]] += 1
    # A thing that has only been mentioned, such as the author, has few properties.
    largest = max(sizes.values(), default=0)
    kinds = [kind for kind, size in sizes.most_common() if 2 * size >= largest]
    others = [kind for kind in kinds if kind not in ("Person", "VideoObject")]
    return others or [kind for kind in kinds if any(_is_in_title(page, kind) for page in pages.each)]


def _is_in_title(page: DetailPage, kind: str) -> bool:
    """Tells whether a page's title or heading names a thing of this type. Blogs declare their author on every post."""
    title = page.title + compact(page.heading.text if page.heading else "")
    names = (name for named in page.data.declared if named.path == (kind, "name") for name in named.values)
    return not title or any(compact(name) in title for name in names)


def _rank(named: NamedValue, subjects: list[str]) -> tuple[int, bool, int]:
    kind = named.path[0]
    return subjects.index(kind) if kind in subjects else len(subjects), named.source != "JSON-LD", _depth(named)


def _depth(named: NamedValue) -> int:
    # A step has both a name and a text, and the text is the whole of it.
    return 0 if named.path[-1] == "text" else len(named.path)


def _is_main(named: NamedValue, subjects: list[str], varies: bool) -> bool:
    if named.source == "meta tags":
        return varies and bool(_META_TAGS.fullmatch(":".join(named.path)))
    if named.source == "embedded state":
        return not named.path[-1].startswith("_")
    kind, *keys = named.path
    if named.source == "microdata" and "additionalProperty" in keys:
        return False
    if keys in (["image", "url"], ["image", "contentUrl"]):
        return kind in subjects
    if kind not in subjects or any(map(_SIDE_KEYS.fullmatch, keys)):
        return False
    return len(keys) == 1 or keys[-2] in _OPEN_KEYS or (keys[-1] in _PLAIN_KEYS and keys[0] != "image")


def _field(pages: DetailPages, same: list[NamedValue], is_main: bool) -> FoundItem:
    named = same[0]
    is_address = all(URL.fullmatch(value) for each in same for value in each.values)
    is_image = named.name == "image"
    has_several = any(len(set(each.values)) > 1 for each in same) and "offers" not in named.path and not is_image
    node = named.item(multiple=has_several or named.name in _SEVERAL)
    if named.source == "microdata" and all(value.startswith("<p") for value in named.values):
        # Markup in an attribute.
        has_lines = all(value.count("<br") > value.count("<p") for value in named.values)
        entries = ByPath(xpath=".//text()[normalize-space()]") if has_lines else ByPath(css="p")
        node = replace(node, steps=(*node.steps, entries), multiple=True)
    elif is_text_of_entries(named) and node.multiple:
        node = replace(node, steps=ways_through_sections(named)[0])
    is_json = named.source in ("JSON-LD", "embedded state")
    node = replace(node, name="", type="Image" if is_image else None, states_tag_filter=is_json and not is_address)
    field = pages.read(node, None, named.name)
    shown = (
        element for number, values in field.values.items() for element in pages.each[number].data.shown_at(values[0])
    )
    field.element = next(shown, None)
    field.source = f"the page's {named.source}"
    field.confidence = 1 if is_main else 0
    return field
