"""Chooses the lists that are the pages' main data, by the fitted model `main_list`."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from wiccap_scrapy.analysis.model import Model
from wiccap_scrapy.infer.boxes import Box
from wiccap_scrapy.infer.lists.candidates import Candidate, links_in
from wiccap_scrapy.infer.lists.layout import Layout, descendants, scaled
from wiccap_scrapy.infer.lists.prices import PRICE

LIKELY = 0.5
_MOST_LISTS = 3
_MOST_LISTS_OF_ALL = 20
_CONTROLS = frozenset({"menu", "filter", "dialog"})
_MINOR = 0.1  # A list with less than this share of the main one's text is not worth a Region.
_AS_LIKELY = 0.8
_MOST_SECTIONS = 8  # On a page.
_REGULAR = 0.8  # The similarity from which records are taken to come from one template.
_SENTENCE = 60  # Characters.
_HUGE = 50  # Texts in a record.
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")


class Judged(NamedTuple):
    candidate: Candidate
    confidence: float


def judge(candidates: Sequence[Candidate], recurring: frozenset[str]) -> list[Judged]:
    """Returns each candidate with the probability that it is main data."""
    model = Model.load("main_list")
    features = list_features(candidates, recurring)
    return [Judged(candidate, model.probability(own)) for candidate, own in zip(candidates, features, strict=True)]


def choose(judged: Sequence[Judged], everything: bool = False) -> list[Judged]:
    """Returns the main list, and then the other likely ones, or all others. No two overlap, or are twins."""
    judged = [outer for outer in judged if not any(_only_groups(outer, inner) for inner in judged)]
    judged = [each for each in judged if not _are_only_paragraphs(each)] or judged
    judged = [each for each in judged if not _is_small_print(each)] or judged
    ranked = sorted(judged, key=lambda each: each.confidence**2 * each.candidate.bulk, reverse=True)
    chosen = ranked[:1]
    for each in ranked[1:]:
        candidate = each.candidate
        if any(candidate.extent & other.candidate.extent for other in chosen):
            continue
        is_major = each.confidence >= LIKELY and candidate.bulk >= _MINOR * chosen[0].candidate.bulk
        is_major = is_major and not _is_beside_the_content(candidate)
        if everything or (is_major and not any(_is_twin(candidate, other.candidate) for other in chosen)):
            chosen.append(each)
    return chosen[: _MOST_LISTS_OF_ALL if everything else _MOST_LISTS]


def _are_only_paragraphs(judged: Judged) -> bool:
    """Whether an unlikely list is just some long texts, which are better read as the page's own."""
    candidate = judged.candidate
    is_doubtful = judged.confidence < LIKELY and candidate.own_link_share < LIKELY
    return is_doubtful and candidate.texts_per_record < 2 and candidate.length > _SENTENCE * len(candidate.records)


def _is_small_print(judged: Judged) -> bool:
    """Whether an unlikely list is in a dialog or a footer, where terms and policies outweigh any data by length."""
    if judged.confidence >= LIKELY:
        return False
    place = _place(judged.candidate)
    return max(place.get("in_dialog", 0), place.get("in_footer", 0)) > LIKELY


def is_only_navigation(judged: Judged) -> bool:
    """Whether an unlikely list is a menu or a row of bare links, as is left where a script loads the true one."""
    if judged.confidence >= LIKELY:
        return False
    candidate = judged.candidate
    are_bare_links = candidate.texts_per_record < 2 and candidate.image_share < LIKELY < candidate.own_link_share
    return are_bare_links or _is_small_print(judged) or _place(candidate).get("in_menu", 0) > LIKELY


def _only_groups(outer: Judged, inner: Judged) -> bool:
    """Whether a list is a few sections, which are mostly the entries of a longer list that is as likely."""
    sections, entries = outer.candidate, inner.candidate
    are_huge = sections.texts_per_record > _HUGE
    if inner.confidence < max(LIKELY, 0 if are_huge else _AS_LIKELY * outer.confidence) or entries.texts_per_record < 2:
        return False
    if len(sections.records) > min(_MOST_SECTIONS * len(sections.layouts), len(entries.records) / 2):
        return False
    are_uneven = sections.similarity < min(entries.similarity, _REGULAR)
    hold_cards = entries.image_share > LIKELY and entries.similarity >= sections.similarity
    are_sections = are_uneven or hold_cards or are_huge
    return are_sections and 2 * sections.shared_length(entries) > sections.length


def list_features(candidates: Sequence[Candidate], recurring: frozenset[str]) -> list[dict[str, float]]:
    """Returns the features of each candidate. Some compare it with the others."""
    features = [_place(each) | _wording(each) | _content(each, recurring) | _markup(each) for each in candidates]
    in_content = [each.length for each, own in zip(candidates, features, strict=True) if own["in_any_chrome"] < LIKELY]
    longest = max(in_content, default=1)
    for each, own in zip(candidates, features, strict=True):
        own["share_of_longest"] = min(each.length / longest, 1)
        own["share_of_page"] = math.sqrt(each.length / sum(layout.total for layout in each.layouts))
        own["is_inside_another"] = any(other.length > each.length == each.shared_length(other) for other in candidates)
    return features


def _place(candidate: Candidate) -> dict[str, float]:
    totals: dict[str, float] = {}
    for page, boxes in candidate.sample:
        layout = candidate.layouts[page]
        for name, value in layout.place_features(_first_element(layout, boxes)).items():
            totals[name] = totals.get(name, 0) + value / len(candidate.sample)
    return totals


def _first_element(layout: Layout, boxes: Sequence[Box]) -> Box:
    return next(box for box in descendants(boxes) if box in layout.zones)


def _content(candidate: Candidate, recurring: frozenset[str]) -> dict[str, float]:
    layouts = candidate.layouts
    chunks = [(layouts[page], chunk) for page, boxes in candidate.sample for box in boxes for chunk in box.texts]
    length = max(sum(len(chunk.text) for _, chunk in chunks), 1)
    counts = Counter(page for page, _ in candidate.records)
    return {
        "records": scaled(max(counts.values()), 50),
        "is_pair": max(counts.values()) == 2,
        "texts_per_record": scaled(candidate.texts_per_record, 10),
        "linked_text": sum(len(chunk.text) for layout, chunk in chunks if "a" in layout.zones[chunk]) / length,
        "chrome_text": sum(len(chunk.text) for layout, chunk in chunks if layout.zones[chunk] & _CONTROLS) / length,
        "recurring_text": sum(len(chunk.text) for _, chunk in chunks if chunk.text in recurring) / length,
        "is_on_every_page": len(counts) / len(layouts),
    }


def _wording(candidate: Candidate) -> dict[str, float]:
    records = [_texts(boxes) for _, boxes in candidate.sample]
    texts = [" ".join(record) for record in records]
    topic = {word for layout in candidate.layouts for word in layout.topic}
    longest = [max(record, key=len, default="") for record in records]
    return {
        "has_one_text": fmean(len(record) < 2 for record in records),
        "longest_text": fmean(scaled(len(text), 200) for text in longest),
        "is_terse": fmean(len(text) < 20 for text in longest),
        "distinct_texts": len(set(longest)) / len(longest),
        "has_price": fmean(bool(PRICE.search(text)) for text in texts),
        "names_the_topic": fmean(any(word in text.lower() for word in topic) for text in texts),
        "has_number": fmean(bool(re.search(r"\d", text)) for text in texts),
        "has_year": fmean(bool(re.search(r"\b(19|20)\d\d\b", text)) for text in texts),
        "largest_record": max(map(len, texts)) / max(sum(map(len, texts)), 1),
    }


def _markup(candidate: Candidate) -> dict[str, float]:
    tag = candidate.records[0].boxes[0].tag
    inside = [{box.tag for box in descendants(boxes)} for _, boxes in candidate.sample]
    return {
        "similarity": candidate.similarity,
        "has_own_link": candidate.own_link_share,
        "has_image": candidate.image_share,
        "has_heading": fmean(not tags.isdisjoint(_HEADINGS) for tags in inside),
        "holds_page_heading": any("h1" in tags for tags in inside),
        "is_row": tag == "tr",
        "is_run": candidate.has_siblings,
    }


def _is_beside_the_content(candidate: Candidate) -> bool:
    place = _place(candidate)
    return any(place.get(f"in_{zone}", 0) > LIKELY for zone in ("related", "advert", "reviews", "menu", "footer"))


def _is_twin(candidate: Candidate, other: Candidate) -> bool:
    """Whether a list mostly shows the entries of another again, as a layout for phones does."""
    known = {each for _, boxes in other.records for each in (*links_in(boxes), *_texts(boxes))}
    marks = [links_in(boxes)[:1] or [max(_texts(boxes), key=len, default="")] for _, boxes in candidate.sample]
    return fmean(known.issuperset(each) for each in marks) > LIKELY


def _texts(boxes: Sequence[Box]) -> list[str]:
    return [chunk.text for box in boxes for chunk in box.texts]
