"""Finds the entries of the list that a click is in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from turbohtml import Element
from turbohtml.query import escape_identifier

from wiccap_scrapy.analysis.adverts import is_advert
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.similar import SimilarElements, are_only_parted, completed, find_similar
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.lists.choosing import LIKELY, Judged
from wiccap_scrapy.infer.lists.listing import Listing
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.wizard.editing.assistants.context import Holder
from wiccap_scrapy.wizard.editing.assistants.selecting import by_all_classes, selector_for_list

_DEPTH_COST = 5  # Of a selector that counts the tables round an entry.


def entries_at(holder: Holder, element: Element) -> SimilarElements | None:
    """Return the list that infer sees there if it is a likely one, or else the elements that are like the clicked."""
    start = (element.select_one("li, dt, tr:has(> td)") if is_list(element) else None) or element
    if start == holder.index.root:
        return None
    similar = find_similar(start, holder.index.ancestors(start))
    inferred = None if holder.node.repetitive else _inferred(holder, start)
    found = _likelier(start, similar, inferred) if similar and inferred else inferred or similar
    return found and completed(found)


def selector_for_entries(index: TextIndex, members: Sequence[Element]) -> str:
    """Return a selector for a list's entries, and for none of the elements round them, such as rows of the layout."""
    first, around = members[0], {above for member in members for above in index.ancestors(member)}
    tables = [above.tag for above in index.ancestors(first) if above.tag == "table"]
    proposals = [by_all_classes(first), (" ".join([*tables, escape_identifier(first.tag)]), _DEPTH_COST)]
    return selector_for_list(index, members, around - set(members), proposals)


def is_list(element: Element) -> bool:
    return element.tag in ("ul", "ol", "dl", "table", "tbody")


def _likelier(start: Element, similar: SimilarElements, inferred: SimilarElements) -> SimilarElements:
    if similar.siblings and set(similar.members) <= set(inferred.members):
        return replace(inferred, siblings=True)
    # An element that the user widened the pick to is the entry, whatever else the page holds.
    is_chosen = start in similar.members and start not in inferred.members and len(start.select("*")) > 2
    if (is_chosen and not inferred.siblings) or _are_cells(similar, inferred):
        return similar
    return inferred if inferred.siblings else _with_other_classes(inferred, similar)


def _with_other_classes(inferred: SimilarElements, similar: SimilarElements) -> SimilarElements:
    """Return infer's list with the entries that are built alike under another class, as a lead story may be."""
    if set(inferred.members).isdisjoint(similar.members):
        return inferred
    kinds = set(map(signature, inferred.members))
    members = {*inferred.members, *(each for each in similar.members if signature(each) not in kinds)}
    boxes = dict.fromkeys(each.parent for each in (*inferred.members, *similar.members) if each.parent)
    return replace(inferred, members=[each for box in boxes for each in box.select(":scope > *") if each in members])


def _are_cells(inner: SimilarElements, outer: SimilarElements) -> bool:
    """Tell whether the outer entries hold nothing but the inner ones, as the rows of a grid do."""
    cells = set(inner.members)
    parts = [each for row in outer.members for each in row.select(":scope > *")]
    return len(cells) > len(outer.members) and cells == set(parts) and all(each.tag != "td" for each in parts)


def _inferred(holder: Holder, element: Element) -> SimilarElements | None:
    line, area = {element, *holder.index.ancestors(element)}, set(nodes_of(holder.scope))
    for candidate, confidence in _likely_lists(holder.scope.page):
        runs = [[node for box in boxes for node in box.nodes()] for _, boxes in candidate.records]
        runs = [run for run in runs if not area.isdisjoint([run[0], *run[0].ancestors])]
        members = [run[0] for run in runs if isinstance(run[0], Element)]
        if len(members) == len(runs) > 1 and any(not line.isdisjoint(run) for run in runs):
            rest = (node for run in runs for node in run[1:] if node.text.strip())
            goes_on = any(not (isinstance(node, Element) and is_advert(node)) for node in rest)
            return SimilarElements(members, goes_on and not are_only_parted(members), confidence)
    return None


@lru_cache(maxsize=4)
def _likely_lists(page: Page) -> list[Judged]:
    judged = Listing([page], SampleTrees([page])).judged
    return sorted((each for each in judged if each.confidence >= LIKELY), key=lambda each: -each.confidence)
