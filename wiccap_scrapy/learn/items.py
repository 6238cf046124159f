"""Learns the Item for one fact of a page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.item_ranking import CLOSE, LIKELY, Ranked, Sample, joined, rank_item
from wiccap_scrapy.analysis.item_values import finder_of, locators_of, read_values
from wiccap_scrapy.analysis.occurrences import find_occurrences
from wiccap_scrapy.analysis.structured_candidates import is_in_data
from wiccap_scrapy.analysis.text_index import TextIndex, compact
from wiccap_scrapy.page.scopes import Data, Scope, Within
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.rule.model import ByJson, ByLabel, ByPath, FirstOf, Node

_CONTENDERS = 25
_SURE = 0.9
_APART = frozenset({"text", "JSON-LD", "meta tags"})  # Microdata is in the text's own elements.
_QUOTED = 100  # In characters.


def is_on_page(index: TextIndex, value: str) -> bool:
    """Tell whether a value is anywhere that a locator can reach: in the text, an attribute or the page's data."""
    return bool(find_occurrences(index, value)) or is_in_data(index, value)


def absence(index: TextIndex, name: str, value: str) -> str:
    """Return the message for an example that is not on its page, with what is there instead."""
    nearest = ", ".join(repr(clipped(text, _QUOTED)) for text in index.nearest_texts(value))
    hint = f"The nearest text is: {nearest}." if nearest else "The page has no text; scripts may produce it."
    return f"{name}: {clipped(value, _QUOTED)!r} is not on {index.scope.page.url} . {hint}"


def page_item(
    name: str, samples: Sequence[Sample], others: Sequence[TextIndex], multiple: bool, given: Iterable[str]
) -> Ranked | None:
    """Return the best Item for the samples, if any gives them. `given` are the example texts of all fields."""
    ranked = rank_item(name, samples, others, multiple, as_shown=True)
    if not ranked:
        return None
    if multiple:
        return _with_fallback(ranked) if ranked[0].accuracy == 1 else joined(ranked[0], samples, others)
    texts = list(given)
    ranked = [item for item in ranked if not leans_on(item, texts)] or ranked
    close = [item for item in ranked[:_CONTENDERS] if item.score > ranked[0].score - CLOSE]
    if not others and len(samples) == 1:
        # One entry doesn't show how the text sets out several, but a declared list has a known form.
        close.sort(key=lambda item: item.source != "JSON-LD")
    widened = next(filter(None, (_widened(item, ranked[0], samples, others) for item in close)), None)
    return widened or _with_fallback(ranked)


def leans_on(item: Ranked, given: Iterable[str]) -> bool:
    """Tell whether an Item takes an example for its label, such as a title above a price. Other pages won't have it."""
    anchors = [step.label for step in item.node.steps if isinstance(step, ByLabel)]
    xpaths = (step.xpath for step in item.node.steps if isinstance(step, ByPath) and step.xpath)
    anchors += [quoted[2] for xpath in xpaths for quoted in re.finditer(r"""(['"])(.*?)\1""", xpath)]
    return not set(map(compact, given)).isdisjoint(map(compact, anchors))


def _with_fallback(ranked: Sequence[Ranked]) -> Ranked:
    """Return the best Item, with a second choice that never contradicts it, if there is one that is worth having."""
    best = ranked[0]
    for other in ranked[1:]:
        if other.accuracy < 1 or other.confidence < LIKELY or other.node.type != best.node.type:
            continue
        pairs = zip(best.found, other.found, strict=True)
        agrees = all(list(map(compact, one)) == list(map(compact, two)) for one, two in pairs if one and two)
        if agrees and _backs_up(best, other):
            return either(best, other)
    return best


def _backs_up(best: Ranked, other: Ranked) -> bool:
    """Tell whether an Item is likely to give the value where the best has none, and nothing where the page has none.

    It must read another source or, for a list, go by a label. Two selectors for one place would give a neighbour.
    """
    is_by_label = "by_marked_label" in other.features and "by_label" not in best.features
    if len({best.source, other.source} & _APART) < 2 and not (is_by_label and best.node.multiple):
        return False
    pairs = list(zip(best.found, other.found, strict=True))
    if any(second and not first for first, second in pairs) or (len(pairs) < 2 and best.confidence < _SURE):
        return True
    # A label or a key of JSON-LD says what it holds, so it is safe even where the samples showed no need for it.
    is_borne_out = any(other.found) and not other.features.get("constant")
    return (is_by_label or other.source == "JSON-LD") and (is_borne_out or "echoes_field" in other.features)


def either(first: Ranked, second: Ranked) -> Ranked:
    """Return an Item that takes the second's value where the first has none."""
    steps = (FirstOf((tuple(locators_of(first.node)), tuple(locators_of(second.node)))),)
    found = tuple(one or other for one, other in zip(first.found, second.found, strict=True))
    first_anchor, second_anchor = (each.reason.partition(";")[0] for each in (first, second))
    reason = f"{first_anchor}, or else {second_anchor.removeprefix('Anchored ')}"
    return replace(first, node=replace(first.node, steps=steps), found=found, reason=reason)


def _widened(item: Ranked, best: Ranked, samples: Sequence[Sample], others: Sequence[TextIndex]) -> Ranked | None:
    """Return the Item as a list, if the example has one value where other pages have several, or may have."""
    steps = [ByJson(step.json.removesuffix(" | [0]")) if isinstance(step, ByJson) else step for step in item.node.steps]
    node = replace(item.node, steps=tuple(steps), multiple=True)
    if any(len(values) != 1 for values in read_values(node, [sample.index.scope for sample in samples])):
        return None
    finder = finder_of(node)
    has_several = False
    scopes = [other.scope for other in others]
    for scope, values, single in zip(scopes, read_values(node, scopes), best.found, strict=True):
        if single and not (values and single[0].startswith(values[0])):
            return None
        if len(values) > 1:
            if not _are_a_series(finder.find(scope, True)) or len(set(values)) < len(values):
                return None
            has_several = True
    if not (has_several or _names_several(node)):
        return None
    cause = "another page has several" if has_several else "its name is a plural"
    return replace(item, node=node, reason=f"{item.reason}; a list, as {cause}")


def _names_several(item: Node) -> bool:
    """Tell whether an Item's name is the plural of what the page calls its value, as `authors` is of `author`."""
    paths = [step.json for step in item.steps if isinstance(step, ByJson)]
    # The name may be on a wrapper, as in `.author a`.
    paths += [part for step in item.steps if isinstance(step, ByPath) and step.css for part in step.css.split()[-2:]]
    return any(f"{word}s" == item.name.lower() for path in paths for word in words_in(path) if len(word) > 2)


def _are_a_series(matches: Sequence[Scope]) -> bool:
    """Tell whether the matches are one, or words in a declared list, or entries of one list of elements."""
    # Several numbers are more likely the prices or sizes of a thing's variants than a list.
    if all(isinstance(each, Data) and not re.search(r"\d", each.text()) for each in matches):
        return True
    elements = [each.node for each in matches if isinstance(each, Within) and isinstance(each.node, Element)]
    return len(matches) < 2 or (len(elements) == len(matches) and len(set(map(_setting, elements))) == 1)


def _setting(element: Element) -> object:
    """Return what is equal for the entries of one list, also if each has a wrapper of its own."""
    parent = element.parent
    if isinstance(parent, Element) and parent.text.strip() == element.text.strip():
        return element.tag, _setting(parent)
    return element.tag, parent
