"""Keeps those of a list's columns that the fitted model `list_field` calls data."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.lists.layout import scaled
from wiccap_scrapy.infer.lists.prices import PRICE
from wiccap_scrapy.infer.lists.tidying import is_fact
from wiccap_scrapy.page.looks import UNSHOWN, own_look

Found = FoundItem | FoundList

_WORTH_KEEPING = 0.4  # To delete a column is less work than to add one, so a doubtful one stays.
_MOST = 0.5
_RARE = 0.25
_MOST_LINKS = 3
HEADINGS = "h1, h2, h3, h4, h5, h6"
_CONTROLS = "button, label, form, [role=button], [class*=btn], [class*=button], a[href*='cart.'], a[href*='/cart']"
_SHARING = re.compile(r"^mailto:\?|/(sharer?|intent/tweet|pin/create)\b.*=http")
_CLASS_WORDS = {
    "title": {"title", "name", "headline", "heading"},
    "summary": {"description", "desc", "excerpt", "summary", "teaser", "subtitle"},
    "badge": {"badge", "badges", "flag", "label", "sticker", "ribbon", "promo"},
    "option": {"swatch", "swatches", "option", "options", "variant", "size", "sizes", "quick", "compare", "wishlist"},
}


def data_columns(columns: Sequence[Found], count: int, everything: bool) -> list[Found]:
    """Returns the columns that are data in a list of `count` records, or all, each with its confidence."""
    model = Model.load("list_field")
    for found, features in text_features(columns, count):
        found.confidence = model.probability(features)
    if everything:
        return list(columns)
    texts = [found for found in columns if found.confidence is not None]
    named = [found for found in texts if isinstance(found, FoundItem) and found.role == "title"]
    best = max(named or texts, key=lambda found: found.confidence or 0, default=None)
    kept = [found for found in texts if found is best or _is_worth_keeping(found, count)]
    kept = [found for found in kept if found is best or not _adds_nothing(found, kept, count)]
    kept += _main_addresses([found for found in columns if isinstance(found, FoundItem)], kept, count)
    return [found for found in columns if found in kept]


def text_features(columns: Sequence[Found], count: int) -> Iterator[tuple[Found, dict[str, float]]]:
    """Yields each column that is no address with its features. A nested list is judged as one."""
    texts = [found for found in columns if values_of(found)]
    longest = max((sum(map(len, values_of(found))) for found in texts), default=1)
    for position, found in enumerate(texts):
        values = values_of(found)
        features = _value_features(values) | _markup_features(found)
        features["share_of_longest"] = math.sqrt(sum(map(len, values)) / longest)
        features["is_first"] = position == 0
        features["columns"] = scaled(len(texts), 20)
        if isinstance(found, FoundItem):
            features["filled"] = min(len(found.values) / count, 1)
            features["is_multiple"] = len(values) > len(found.values)
            features["is_labelled"] = bool(found.labels)
            features["is_old_price"] = found.role == "old_price"
        else:
            features["is_nested_list"] = 1
        yield found, features


def values_of(found: Found) -> list[str]:
    """Returns the texts that a column gives, which leaves out addresses."""
    if isinstance(found, FoundList):
        return [value for inner in found.content for value in values_of(inner)]
    return [] if found.node.type else [value for value in found.all_values if value]


def _value_features(values: list[str]) -> dict[str, float]:
    distinct = len(set(values))
    return {
        "distinct": distinct / len(values),
        "has_few_values": distinct <= 3 < len(values),
        "length": fmean(scaled(len(value), 200) for value in values),
        "is_price": fmean(bool(PRICE.search(value)) for value in values),
        "is_number": fmean(not re.search(r"[^\W\d]", value) for value in values),
        "has_digit": fmean(bool(re.search(r"\d", value)) for value in values),
    }


def _markup_features(found: Found) -> dict[str, float]:
    element = found.element
    holders = [element, *element.ancestors][:3] if element else []
    words = {word for each in holders if isinstance(each, Element) for word in words_in(each.attr("class") or "")}
    features: dict[str, float] = {f"class_says_{name}": bool(words & each) for name, each in _CLASS_WORDS.items()}
    return features | {
        "is_heading": is_in(found, HEADINGS),
        "is_link_text": is_in(found, "a"),
        "is_control": is_in(found, _CONTROLS, levels=2),
        "is_cell": is_in(found, "td"),
        "is_hidden": is_hidden(found),
    }


def is_in(found: Found, css: str, levels: int = 3) -> bool:
    """Whether a column's element, or one a few levels above it, matches a selector."""
    holder = found.element.closest(css) if found.element else None
    return found.element is not None and holder in [found.element, *found.element.ancestors][:levels]


def is_hidden(found: Found) -> bool:
    holders = [found.element, *found.element.ancestors][:4] if found.element else []
    return any(own_look(each) & UNSHOWN for each in holders if isinstance(each, Element))


def _is_worth_keeping(found: Found, count: int) -> bool:
    if isinstance(found, FoundItem) and (found.role or _is_shared_fact(found)):
        return True
    return not _is_constant(found, count) and (found.confidence or 0) >= _WORTH_KEEPING


def _is_shared_fact(item: FoundItem) -> bool:
    """Whether all records have one value that others may not have, such as the hour of a meeting."""
    values = set(item.all_values)
    holders = [item.element, item.element.closest("td")] if item.element and len(values) == 1 else []
    return any(each is not None and is_fact(each, min(values)) for each in holders) and not is_hidden(item)


def _is_constant(found: Found, count: int) -> bool:
    """Whether a column is a button, or says the same in every record."""
    values = values_of(found)
    if isinstance(found, FoundList):
        return count > 2 and len(set(values)) * count <= len(values)
    if PRICE.search(values[0]):
        return False
    if is_in(found, _CONTROLS, levels=2) and len(set(values)) <= 3 < len(values):
        return not (found.labels and is_in(found, "td"))
    return not found.labels and len(set(found.values.values())) == 1


def _adds_nothing(found: Found, columns: Sequence[Found], count: int) -> bool:
    """Whether a column is a rare scrap of another, or has only another's value among fixed words."""
    if isinstance(found, FoundList):
        return len(set(values_of(found))) <= 5 and len(values_of(found)) >= 3 * count
    if found.role:
        return False
    others = [each for each in columns if isinstance(each, FoundItem) and each is not found and not each.part_of]
    return any(_is_scrap_of(found, other, count) or _is_rewording_of(found, other) for other in others)


def _rests(whole: FoundItem, part: FoundItem, owners: Iterable[int]) -> list[str] | None:
    """Returns what is left of one column's values without another's, or None if they don't always hold them."""
    pairs = [[compact("".join(item.values.get(owner, ()))) for item in (whole, part)] for owner in owners]
    if all(inner and inner in outer for outer, inner in pairs):
        return [outer.replace(inner, "") for outer, inner in pairs]
    return None


def _is_scrap_of(item: FoundItem, other: FoundItem, count: int) -> bool:
    return len(item.values) <= _RARE * count < len(other.values) and bool(_rests(other, item, item.values))


def _is_rewording_of(item: FoundItem, other: FoundItem) -> bool:
    """Whether a column is the title or price among fixed words, as in `Add Copper kettle to your wish list`."""
    rests = _rests(item, other, item.values) if other.role else None
    return rests is not None and len(rests) > 2 and len(set(rests)) == 1


def _main_addresses(items: list[FoundItem], texts: list[Found], count: int) -> list[Found]:
    """Returns the record's own link and first image, and the usual links of its texts or to pages of its own."""

    links = [item for item in items if item.node.type == "Link" and not all(map(_SHARING.search, item.all_values))]
    images = [item for item in items if item.node.type == "Image"]
    titles = [found for found in items if found.role == "title"]
    titled = {found.element.closest("a") for found in titles if found.element}

    def worth(link: FoundItem) -> tuple[float, bool]:
        is_title = (link.element is not None and link.element in titled) or is_in(link, HEADINGS)
        return len(set(link.all_values)) - len(link.all_values) / 10, is_title

    own = max(links, key=worth, default=None)
    named = [link for link in links if _is_named_link(link) and link is not own]
    image = max(images, key=lambda item: len(set(item.all_values)), default=None)
    if image and image.node.multiple and len(image.all_values) <= 2 * len(image.values):
        image.node = replace(image.node, multiple=False)  # The second is a copy, or shows under the pointer.
    others = _further_links(links, own, texts, count) if own else []
    return [each for each in (own, image, *named, *others) if each is not None]


def _further_links(links: list[FoundItem], own: FoundItem, texts: list[Found], count: int) -> list[FoundItem]:
    """Returns the links that most records have to other pages than their own: those of kept texts, then worded ones."""

    def is_usual(link: FoundItem) -> bool:
        is_part_of_own = all(values[0].startswith(own.values.get(owner, ())) for owner, values in link.values.items())
        is_common = len(link.values) >= _MOST * count < len(set(link.all_values))
        return is_common and not (link.node.multiple or is_part_of_own)

    def is_worded(link: FoundItem) -> bool:
        return link.element is not None and bool(link.element.text.strip()) and not is_in(link, _CONTROLS, levels=2)

    anchors = {found.element.closest("a") for found in texts if found.element}
    usual = [link for link in links if is_usual(link) and (link.element in anchors or is_worded(link))]
    return sorted(usual, key=lambda link: link.element not in anchors)[:_MOST_LINKS]


def _is_named_link(link: FoundItem) -> bool:
    """Whether a link has a column's header, or is a document under its own words, and leads to many places."""
    words = link.element.text.strip() if link.element else ""
    is_named = bool(link.labels) and (link.labels[-1] == words or is_in(link, "td"))
    return is_named and len(set(link.all_values)) > max(_MOST * len(link.values), 1)
