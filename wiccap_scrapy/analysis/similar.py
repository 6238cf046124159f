"""Finds the elements that are similar to one: the other entries of its list."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice, pairwise, takewhile
from math import sqrt

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.adverts import is_advert
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.signatures import full_signature, overlap, signature
from wiccap_scrapy.page.text import BLOCKS

_LEVELS = 12
_JUDGED = 120
_MODELS = 20
_CORE = 0.6  # A variant has more than this share of what most members have.
_MOST = 0.7  # The share that counts as "as a rule".
# The share of their shapes that similar elements have in common, by what their classes say.
_WITH_SAME_CLASS, _WITH_NO_CLASS, _WITH_OTHER_CLASS = 0.2, 0.45, 0.7
# What a list's score is multiplied by, if its members are more likely something else.
_LIKELY_FIELDS, _ONE_TO_A_ROW, _LIKELY_CELLS = 0.15, 0.3, 0.4


@dataclass(frozen=True)
class SimilarElements:
    members: list[Element]  # A sample, in a long list.
    siblings: bool  # Whether each record goes on after its member, as a dt does in its dd.
    score: float  # The higher, the more they look like the records of a list.


def find_similar(element: Element, ancestors: Sequence[Element]) -> SimilarElements | None:
    """Return the likeliest list that has the element, or one of the given ancestors, as an entry."""
    lists = (_list_of(start, start == element) for start in [element, *ancestors][:_LEVELS])
    return max(filter(None, lists), key=lambda similar: similar.score, default=None)


def completed(entries: SimilarElements) -> SimilarElements:
    """Return the list with the siblings that differ from its members only as data does, as a card in a sale may.

    In a list of definitions, those are all the terms.
    """
    members = entries.members
    boxes = dict.fromkeys(member.parent for member in members if isinstance(member.parent, Element))
    beside = [each for box in boxes for each in box.select(":scope > *")]
    terms = [each for each in beside if each.tag == "dt"]
    if members[0].tag in ("dt", "dd") and len(terms) > 1:
        return replace(entries, members=terms, siblings=True)
    if entries.siblings:
        return entries
    models = spread(members, _MODELS)
    counts = Counter(part for model in models for part in _shape(model))
    core = {part for part, count in counts.items() if count > _MOST * len(models)}
    kinds, known = set(map(signature, members)), set(members)
    holders = {above for member in members for above in member.ancestors}

    def is_variant(element: Element) -> bool:
        is_alike = signature(element) in kinds and len(core & _shape(element)) > _CORE * len(core)
        return is_alike and element not in holders and _has_words([element])

    return replace(entries, members=[each for each in beside if each in known or is_variant(each)])


def similarity_test(examples: Sequence[Element]) -> Callable[[Element], bool]:
    """Return a function that tells whether an element is built and placed like the examples."""
    models = spread(examples, 4)
    settings = set(map(_setting, examples))
    return cache(lambda element: _setting(element) in settings and any(are_similar(each, element) for each in models))


def are_similar(first: Element, second: Element) -> bool:
    """Tell whether two elements are built alike. The more their classes agree, the less their content has to."""
    if first.tag != second.tag:
        return False
    if signature(first) != signature(second):
        needed = _WITH_OTHER_CLASS
    elif len(signature(first)) > 1:
        needed = _WITH_SAME_CLASS
    else:
        needed = _WITH_NO_CLASS
    return overlap(_shape(first), _shape(second)) >= needed


def _setting(element: Element) -> object:
    around = list(_elements(element.ancestors))
    return sum(above.tag == "table" for above in around), *map(full_signature, around[:2])


@lru_cache(maxsize=2048)
def _shape(element: Element) -> frozenset[object]:
    """Return the pairs of parent and child tags in the element, whatever their classes."""
    shape: set[object] = set()
    for node in islice(element.descendants, 60):
        if isinstance(node.parent, Element) and (isinstance(node, Element) or node.text.strip()):
            shape.add((node.parent.tag, node.tag if isinstance(node, Element) else "#text"))
    return frozenset(shape or [element.tag])


def _list_of(start: Element, is_chosen: bool) -> SimilarElements | None:
    """Return the list in which `start` itself is an entry. `is_chosen` says that it is no mere ancestor."""
    if start.tag in ("html", "body", "head", "tbody", "thead"):
        return None
    members = _similar_siblings(start)
    cousins = _cousins(start) if len(members) < 6 else []
    if len(members) + len(cousins) < 2:
        return None
    gaps = [_between(member, following) for member, following in pairwise(members[:20])]
    siblings = bool(gaps) and sum(map(_has_words, gaps)) > _MOST * len(gaps) and not are_only_parted(members)
    if siblings:
        members = _similar_siblings(_first_of_record(members, gaps[0]))
    texts = _count_texts([start, *gaps[0]] if siblings else [start])
    if not texts and not start.select_one("img") and start.tag != "img":
        return None
    score = min(len(members) + len(cousins), 40) * sqrt(min(texts or 1, 6))
    score *= _plausibility(start, members, texts, siblings, is_chosen)
    if cousins and len(members) < 2:
        score *= _ONE_TO_A_ROW
    return SimilarElements([*members, *cousins], siblings, score)


def _plausibility(start: Element, members: Sequence[Element], texts: int, siblings: bool, is_chosen: bool) -> float:
    """Return a factor for a list's score, which is low if its members are more likely the parts of one record."""
    if _are_fields(members) or (texts < 2 and start.tag not in ("li", "tr", "article")):
        return _LIKELY_FIELDS
    if start.tag in ("td", "th", "dd") and not siblings:
        return _LIKELY_CELLS
    return 3 if is_chosen and start.tag in BLOCKS else 1


def _are_fields(members: Sequence[Element]) -> bool:
    """Tell whether each member begins with a label of its own."""
    leads = [re.match(r"\s*([^\W\d][\w ]{0,30}):", member.text) for member in members[:8]]
    return len({lead[1] for lead in leads if lead}) > max(1, _MOST * len(leads))


def are_only_parted(members: Sequence[Element]) -> bool:
    """Tell whether the members are whole entries, and what stands between them stands neither before nor after."""
    ends = [*members[0].previous_siblings, *members[-1].next_siblings]
    return len(members) > 2 and _count_texts(members[-1:]) > 1 and not _has_words(ends)


def _similar_siblings(start: Element) -> list[Element]:
    before, after = (
        [node for node in islice(_elements(nodes), _JUDGED) if are_similar(start, node)]
        for nodes in (start.previous_siblings, start.next_siblings)
    )
    return [*reversed(before), start, *after]


def _cousins(start: Element) -> list[Element]:
    """Return the similar cells in the neighbouring rows of a grid."""
    row = start.parent
    if not isinstance(row, Element) or _count_texts([start]) < 2:
        return []
    if any(_has_words([node]) and not _is_like(node, start) for node in row.children):
        return []
    rows = (other for other in _similar_siblings(row) if other != row)
    return [cell for other in islice(rows, 20) for cell in _elements(other.children) if are_similar(start, cell)]


def _is_like(node: Node, start: Element) -> bool:
    return isinstance(node, Element) and are_similar(start, node)


def _first_of_record(members: list[Element], gap: list[Node]) -> Element:
    """Return the element that begins the first record, since the members may be their records' second rows."""
    first = members[0]
    for expected in reversed([node for node in gap if isinstance(node, Element)]):
        before = next(_elements(first.previous_siblings), None)
        if before is None or not before.text.strip() or not are_similar(expected, before):
            break
        first = before
    return first


def _elements(nodes: Iterable[Node]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))


def _between(member: Element, following: Element) -> list[Node]:
    nodes = takewhile(lambda node: node != following, member.next_siblings)
    return [node for node in nodes if not (isinstance(node, Element) and is_advert(node))]


def _has_words(nodes: Sequence[Node]) -> bool:
    return any(isinstance(node, Element | Text) and re.search(r"\w{4}|\d", node.text) for node in nodes)


def _count_texts(nodes: Sequence[Node]) -> int:
    below = (each for node in nodes for each in (node, *islice(node.descendants, 60)))
    return sum(isinstance(node, Text) and bool(re.search(r"\w", node.data)) for node in below)
