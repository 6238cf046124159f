"""The features by which the `locator` model judges whether a locator will give the right value on unseen pages."""

import re
from collections.abc import Iterator
from math import log1p, sqrt
from os.path import commonprefix

from wiccap_scrapy.analysis.candidates import Candidate
from wiccap_scrapy.analysis.class_names import echoes, is_layout, is_state
from wiccap_scrapy.analysis.occurrences import Occurrence
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.analysis.text_index import Context, TextIndex
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, ByPattern, ByRegex, Locator

_MARGINS = frozenset({"nav", "footer", "aside", "select", "button", "dialog"})
_FAR = 500  # In chunks.
_CSS_TRAITS = {
    "by_position": re.compile(r"-of-type|-child"),
    "by_neighbour": re.compile(r" \+ "),
    "by_content": re.compile(r":has\("),
    "by_hook": re.compile(r"\[data-[\w-]+[~^]?="),
    "declared": re.compile(r"\[(itemprop|property)=[^ ]*$"),
    "by_link_target": re.compile(r"\[href"),
    "ends_in_bare_tag": re.compile(r"(^| )(?!h1|title)[a-z\d]+$"),
    "ends_in_main_heading": re.compile(r"(^| )h1\S*$"),
}


def locator_features(candidate: Candidate, field: str) -> dict[str, float]:
    """Return what the locator itself shows: what it is made of, and what it leans on."""
    features = {"cost": min(candidate.cost, 10) / 5, "ambiguous": float(candidate.is_ambiguous)}
    if named := candidate.named:
        traits = ["declared", *(["declared_as_json"] if named.source == "JSON-LD" else [])]
        if echoes(" ".join((named.name, *named.path[1:])), field):
            traits.append("echoes_field")
    else:
        traits = [trait for step in candidate.steps for trait in _traits(step, field)]
    if candidate.is_by_label:
        traits.append("by_marked_label")
    if not candidate.steps or isinstance(candidate.steps[0], ByRegex | ByPattern):
        traits.append("whole_scope")
    return features | dict.fromkeys(traits, 1)


def _traits(step: Locator, field: str) -> Iterator[str]:
    match step:
        case ByLabel(label):
            yield "by_label"
            if echoes(label, field):
                yield "echoes_field"
        case ByJson(path):
            yield "embedded"
            if re.search(r"\[[1-9]|\d{3}", path):
                yield "by_position"
            if echoes(path.rpartition(".")[2], field):
                yield "echoes_field"
        case ByRegex(regex):
            yield "by_regex"
            if re.search(r"(?<![\\\w])[^\W\d]{2}", regex):
                yield "regex_has_words"
        case ByPattern():
            yield "by_pattern"
        case ByPath():
            yield from _path_traits(step, field)


def _path_traits(path: ByPath, field: str) -> Iterator[str]:
    if path.attr:
        yield "from_attribute"
    if echoes(f"{path.css or ''} {path.attr or ''}", field):
        yield "echoes_field"
    if path.xpath:
        is_from_text = "normalize-space()=" in path.xpath
        yield "by_text_before" if is_from_text else "text_node" if "text()" in path.xpath else "by_position"
    if path.css:
        yield from (trait for trait, pattern in _CSS_TRAITS.items() if pattern.search(path.css))
        if any(is_layout(name) or is_state(name) for name in re.findall(r"[.#]([\w-]+)", path.css)):
            yield "by_looks"


def place_features(index: TextIndex, occurrence: Occurrence) -> dict[str, float]:
    """Return what an occurrence's place in a whole page shows."""
    holder = occurrence.holder
    if holder is None or not isinstance(index.scope, WholePage):
        return {}
    tags = {element.tag for element in (holder, *index.ancestors(holder))}
    features = {"in_margin": float(not tags.isdisjoint(_MARGINS)), "in_head": float("head" in tags)}
    features["in_link"] = float("a" in tags)
    features["in_image"] = float(holder.tag == "img")
    if not occurrence.attribute and "head" not in tags and index.main_heading_chunk is not None:
        distance = min(abs(occurrence.first_chunk - index.main_heading_chunk), _FAR)
        features["near_heading"] = 1 - log1p(distance) / log1p(_FAR)
    return features


def context_features(first: Context, second: Context) -> dict[str, float]:
    """Return how far the surroundings of two values differ."""

    def tags(one: frozenset[str], other: frozenset[str]) -> float:
        return overlap(one, other) if one or other else 1

    def text(one: str, other: str) -> float:
        return sqrt(len(commonprefix([one, other])) / max(len(one), 1))

    alike = tags(first.tags_before, second.tags_before) + tags(first.tags_after, second.tags_after)
    return {
        "other_tags": 1 - alike / 2,
        "other_text_before": 1 - text(first.text_before[::-1], second.text_before[::-1]),
        "other_text_after": 1 - text(first.text_after, second.text_after),
    }
