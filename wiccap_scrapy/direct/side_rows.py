"""Tells a list from like rows beside it, such as recommendations, which stay as they are while it is paged."""

from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.item_values import locators_of
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import exact_signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.direct.rows import rows_on
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage, Within
from wiccap_scrapy.rule.model import ByPath, Node

_Boxes = dict[Element, list[str]]  # The texts of the rows in each part of a page.


def without_side_rows(region: Node, pages: Sequence[Page]) -> Node | None:
    """Returns a Region for the one box whose rows differ among these views of a list, if others lie beside it."""
    views = [_boxes(region, page) for page in pages]
    if len(views[0]) < 2 or any(len(view) != len(views[0]) for view in views):
        return None
    columns = zip(*(view.values() for view in views), strict=True)
    moving = [place for place, (first, *later) in enumerate(columns) if any(rows != first for rows in later)]
    if len(moving) != 1:
        return None
    boxes = [list(view)[moving[0]] for view in views]
    if len(views[0][boxes[0]]) < 2 or _is_last_group(boxes[0], list(views[0])):
        return None
    selectors = [each.css for each in Selectors(TextIndex(WholePage(pages[0]))).for_element(boxes[0])]
    for css in sorted(selectors, key=lambda css: len(pages[0].root.select(css)) > 1):
        if ":contains" not in css and [page.root.select_one(css) for page in pages] == boxes:
            narrow = replace(region, steps=(ByPath(css=css),))
            if len(rows_on(pages[0], narrow)) == len(views[0][boxes[0]]):
                return narrow
    return None


def _is_last_group(box: Element, boxes: Sequence[Element]) -> bool:
    """Tells whether a box is the last of its like. In a list that is grouped by day or letter, only that one grows."""
    return box == boxes[-1] and exact_signature(box) == exact_signature(boxes[-2])


def _boxes(region: Node, page: Page) -> _Boxes:
    """Sorts the rows by the children of the element that holds them all."""
    areas = compile_locators(locators_of(region)).find(WholePage(page), False) if region.steps else [WholePage(page)]
    finder = compile_locators(locators_of(region.children[0]))
    rows = [row.node for area in areas for row in finder.find(area, True) if isinstance(row, Within)]
    lines = [[*reversed(list(row.ancestors)), row] for row in rows]
    level = next((each for each in zip(*lines, strict=False) if len(set(each)) > 1), ())
    boxes: _Boxes = {}
    for box, row in zip(level, rows, strict=False):
        if isinstance(box, Element):
            boxes.setdefault(box, []).append(row.text)
    return boxes
