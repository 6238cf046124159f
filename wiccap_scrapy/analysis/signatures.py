"""An element's signature: what it has in common with the others that one place in a template makes."""

import re
from collections.abc import Set
from functools import lru_cache

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_generated, is_layout, is_state

Signature = tuple[str, ...]


def signature(element: Element) -> Signature:
    """Return the element's tag and, if it has one, the class that best says what it is."""
    return _signature(element.tag, element.attr("class") or element.attr("itemprop") or "")


def full_signature(element: Element) -> Signature:
    """Return the element's tag and every class that a selector can rely on."""
    return _full_signature(element.tag, element.attr("class") or "")


def exact_signature(element: Element) -> Signature:
    """Return the element's tag and every class that its template gives it, also those that the next build renames."""
    return element.tag, *sorted(_template_classes(element.attr("class") or ""))


def overlap(first: Set[object], second: Set[object]) -> float:
    """Return the share of their members that two sets have in common, from 0 to 1 (the Jaccard index)."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


@lru_cache(maxsize=20_000)
def _signature(tag: str, classes: str) -> Signature:
    names = _template_classes(classes)
    return (tag, min(names, key=is_layout)) if names else (tag,)


@lru_cache(maxsize=4096)
def _template_classes(classes: str) -> tuple[str, ...]:
    # A generated name still tells kinds apart within a site, unless it numbers its element, as post-1234 does.
    return tuple(name for name in classes.split() if not is_state(name) and not _numbers_its_element(name))


@lru_cache(maxsize=4096)
def _full_signature(tag: str, classes: str) -> Signature:
    return tag, *(name for name in classes.split() if not is_state(name) and not is_generated(name))


def _numbers_its_element(name: str) -> bool:
    return is_generated(name) and bool(re.search(r"\d{3}$|[-_]\d+$", name)) and not re.search("__|sc-|css-|^_", name)
