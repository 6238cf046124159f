"""The named features by which the model `detail_field` judges whether a part of a detail page is its data."""

import re
from collections.abc import Iterator
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.analysis.value_kinds import kind_of
from wiccap_scrapy.infer.details.pages import POSITION, DetailPage, DetailPages
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.words import usual_names
from wiccap_scrapy.page.looks import UNSHOWN
from wiccap_scrapy.rule.model import ByLabel, ByPath, ByPattern, ByRegex

_ASIDE = re.compile(
    r"related|recommend\w*|reco|similar|recent\w*|viewed|upsell|crosssell|popular|sidebar|comments?|respond|reviews|share"
    r"|sharing|social|breadcrumbs?|nav|navigation|menu|modal|popup|cookies?|consent|newsletter|ads?|advert\w*"
    r"|sponsored|promo|carousel|slider|teaser|cart|login"
)
_OTHERS = frozenset({"comments", "reviews", "related", "recommendations", "recommended", "similar", "viewed"})
_LARGE = 6  # A box with a sixth of the own text is a layout, even if it is called "with-sidebar".
_NEAR = 10  # Own texts.
_LONGEST_VALUE = 200  # Characters. More than that under a label is a section.


def is_aside(page: DetailPage, element: Element) -> bool:
    """Tells whether an element is in a box that its markup sets apart from the page's subject."""
    return any(
        box.tag in ("aside", "nav", "dialog") or any(map(_ASIDE.fullmatch, _words_of(box)))
        for box in _apart_from_heading(page, element)
        if _LARGE * page.own[box] < page.total or box.tag == "aside" or not _OTHERS.isdisjoint(_words_of(box))
    )


def is_labelled_value(found: FoundItem | FoundList) -> bool:
    """Tells whether a proposal is the short text that a label of its own introduces."""
    if isinstance(found, FoundList) or found.node.type or not found.node.steps:
        return False
    is_short = all(len(value) < _LONGEST_VALUE for value in found.all_values)
    return is_short and any(isinstance(step, ByLabel) for step in found.node.steps) and bool(found.labels)


def features_of(found: FoundItem | FoundList, pages: DetailPages) -> dict[str, float]:
    """Returns the features of a proposal, each from about 0 to 1."""
    features: dict[str, float] = {"lone_page": len(pages) == 1, "labelled": is_labelled_value(found)}
    page = pages.page_of(found.element)
    if page and found.element:
        features |= _of_place(page, found.element)
    if isinstance(found, FoundItem):
        features |= _of_values(found, pages) | _of_locator(found)
    else:
        types = {each.node.type for each in found.content if isinstance(each, FoundItem)}
        features |= {
            "records": True,
            "address": "Link" in types,
            "image": "Image" in types,
            "coverage": found.is_everywhere,
            "own_share": min(found.length / sum(each.total for each in pages.each), 1),
        }
    return {name: float(value) for name, value in features.items() if value}


def _of_place(page: DetailPage, element: Element) -> dict[str, float]:
    distance = page.distance(element)
    apart = list(_apart_from_heading(page, element))
    shared = apart[-1].parent if apart else element
    return {
        "near_heading": _NEAR / (_NEAR + abs(distance)),
        "before_heading": distance < 0,
        "boxed_with_heading": 1 - page.own[shared] / page.total if isinstance(shared, Element) and page.heading else 0,
        "aside": is_aside(page, element),
        "in_teaser": any(_is_teaser(page, box) for box in apart[:6]),
        "in_link": bool(element.closest("a")),
        "in_control": bool(element.closest("button, select, label, textarea")),
        "hidden": any(page.page.looks.of(box) & UNSHOWN for box in apart[:4]),
        "usual_word": any(any(usual_names(box)) for box in apart[:2]),
        "in_table": any(box.matches("dd, td:nth-child(2):last-child") for box in page.with_wrappers(element)),
    }


def _of_values(found: FoundItem, pages: DetailPages) -> dict[str, float]:
    texts = {number: compact("".join(values)) for number, values in found.values.items()}
    kind = kind_of(found.all_values)
    is_text = not found.node.type
    return {
        "coverage": len(texts) / len(pages),
        "constant": len(texts) > 1 and len(set(texts.values())) == 1,
        "address": found.node.type == "Link",
        "image": found.node.type == "Image",
        "in_title": fmean(len(text) > 2 and text in pages.each[number].title for number, text in texts.items()),
        "own_share": is_text and min(fmean(len(text) / pages.each[n].total for n, text in texts.items()), 1),
        "telling_kind": bool(kind and kind.is_telling and is_text),
        "several": found.node.multiple and is_text,
        "list_items": found.node.multiple and bool(found.element and found.element.tag == "li"),
        "has_role": bool(found.role),
        "piece": found.part_of is not None,
    }


def _of_locator(found: FoundItem) -> dict[str, float]:
    steps = found.node.steps
    paths = [f"{step.css} {step.xpath}" for step in steps if isinstance(step, ByPath)]
    return {
        "by_position": any(map(POSITION.search, paths)),
        "by_pattern": any(isinstance(step, ByRegex | ByPattern) for step in steps) and found.words is None,
        "page_title": bool(found.element and found.element.tag == "title"),
    }


def _apart_from_heading(page: DetailPage, element: Element) -> Iterator[Element]:
    """Yields an element and those round it, up to the first that also holds the page's heading."""
    shared = set(page.heading.ancestors) if page.heading else set()
    for box in (element, *page.index.ancestors(element)):
        if box in shared or box.tag == "body":
            return
        yield box


def _words_of(element: Element) -> list[str]:
    return words_in(f"{element.attr('class') or ''} {element.attr('id') or ''} {element.attr('data-testid') or ''}")


def _is_teaser(page: DetailPage, box: Element) -> bool:
    """Tells whether a box is one of a row of like boxes, each with a picture and a link."""
    if _NEAR * page.linked[box] <= page.length[box] or not box.select_one("a img") or box.parent is None:
        return False
    return sum(isinstance(each, Element) and signature(each) == signature(box) for each in box.parent.children) > 2
