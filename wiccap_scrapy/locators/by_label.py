"""The value that a label introduces."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from weakref import WeakKeyDictionary

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.labels import COLONS, fold_label, is_marked_as_label, split_at_colon
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, SiblingRange
from wiccap_scrapy.page.tables import Grid, cells_of
from wiccap_scrapy.page.text import BLOCKS, UNSEEN, collapse, text_of

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NOT_LABELS = UNSEEN | {"option", "textarea", "button"}
_LABELLED_LINE = re.compile(r"\s*[^\W\d][\w ]{0,30}:\s")
_INDEXED_SCOPES = 32
_indexes: WeakKeyDictionary[Page, dict[tuple[Node, ...], dict[str, list[Text]]]] = WeakKeyDictionary()
_grids: WeakKeyDictionary[Page, dict[Element, Grid]] = WeakKeyDictionary()


class Label:
    def __init__(self, label: str, is_scope: bool = False, is_listed: bool = False) -> None:
        """As the scope of further searches, a heading gives all that follows it up to the next of its kind.

        `is_listed` makes it such a scope only when every match is wanted.
        """
        self.is_scope = is_scope
        self.for_every = Label(label, is_scope=True) if is_listed else None
        self.label = fold_label(label)
        self.first_word = self.label.partition(" ")[0][:3]

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        if every and self.for_every:
            return self.for_every.find(scope, every)
        tree = scope.tree()
        nodes = tree.nodes if isinstance(tree, SiblingRange) else [tree.node]
        rows = [node for node in nodes if isinstance(node, Element) and node.tag == "tr"]
        found = [cell for row in rows for cell in self._in_column(tree.page, row)]
        if not found:
            found = self._after_labels(tree.page, nodes, every)
        return found if every else found[:1]

    def _after_labels(self, page: Page, nodes: Sequence[Node], every: bool) -> list[SiblingRange]:
        """Return the values after the label. A menu or prose can have the same word, so marked-up labels win."""
        marked: list[SiblingRange] = []
        unmarked: list[SiblingRange] = []
        tops = set(nodes)
        for text in _texts_starting(page, nodes, self.first_word):
            if isinstance(text.parent, Element) and text.parent.tag in _NOT_LABELS:
                continue
            split = split_at_colon(text.data)
            if split and split.value.strip() and fold_label(split.label) == self.label:
                marked.append(SiblingRange(page, [Text(split.value), *_rest_of_line(text)]))
            elif holder := self._holder(text, tops, len(nodes) > 1):
                values = self._values(page, holder, tops)
                is_marked = is_marked_as_label(holder)
                (marked if is_marked else unmarked).extend(v for v in values if is_marked or v.text())
            if marked and not every:
                break
        return marked or unmarked

    def _holder(self, text: Text, tops: set[Node], may_be_top: bool) -> Node | None:
        """Return the outermost node that holds the label and nothing else."""
        holder: Node | None = None
        node: Node | None = text
        while isinstance(node, Element | Text) and len(node.text) < 4000:
            folded = fold_label(text_of([node]))
            if folded == self.label and (may_be_top or node not in tops):
                holder = node
            elif not self.label.startswith(folded):
                break
            if node in tops or (holder and _tag(node) in ("td", "th", "dt")):
                break
            node = node.parent
        return holder

    def _values(self, page: Page, holder: Node, tops: set[Node]) -> list[SiblingRange]:
        following = holder.next_siblings
        after = iter(takewhile(tops.__contains__, following) if holder in tops else following)
        if isinstance(holder, Element) and holder.tag in ("td", "th"):
            return self._beside_or_below(page, holder, tops)
        if _tag(holder) == "dt":
            answers = takewhile(lambda node: _tag(node) == "dd", (node for node in after if _tag(node)))
            return [SiblingRange(page, answer.children) for answer in answers] or [SiblingRange(page, [])]
        if _tag(holder) not in BLOCKS:
            line = _without_colon(_rest_of_line(holder))
            if text_of(line) or any(_tag(node) in ("a", "img") for node in line):
                return [SiblingRange(page, line)]
        elif self.is_scope and isinstance(holder, Element):
            return [SiblingRange(page, list(takewhile(lambda node: not _is_peer(node, holder), after)))]
        return [SiblingRange(page, _first_value_among(after, holder))]

    def _beside_or_below(self, page: Page, cell: Element, tops: set[Node]) -> list[SiblingRange]:
        row = cell.parent
        if not isinstance(row, Element):
            return []
        grid = _grid(page, row)
        if self.is_scope and cell.tag == "th" and len(cells_of(row)) == 1 and (group := _rows_of_group(row)):
            return [SiblingRange(page, group)]
        if grid and grid.is_header[grid.index[row]]:
            return [] if row in tops else self._under_header(page, grid, grid.index[row])
        cells = cells_of(row)
        beside = [other for other in cells[cells.index(cell) + 1 :] if text_of([other]) not in COLONS]
        values = beside[:1]
        if under := _rows_under(row, cell, beside):
            return [SiblingRange(page, under if self.is_scope else under[:1])]
        if grid:  # A label that spans rows has a value in each.
            for other in range(grid.index[row] + 1, len(grid.rows)):
                if cell not in grid.cells[other].values():
                    break
                values += cells_of(grid.rows[other])[:1]
        return [SiblingRange(page, value.children) for value in values]

    def _under_header(self, page: Page, grid: Grid, header: int) -> list[SiblingRange]:
        rows = (row for row in grid.rows[header + 1 :] if header in grid.headers[grid.index[row]])
        return [value for row in rows for value in self._in_column(page, row)]

    def _in_column(self, page: Page, row: Element) -> list[SiblingRange]:
        grid = _grid(page, row)
        if grid is None:
            return []
        own = grid.cells[grid.index[row]]
        headers = grid.headers[grid.index[row]]
        if len(own) > 1 and len(set(own.values())) == 1:
            return []  # A subheading across the table is no column's value.
        columns = [column for column, names in _column_names(grid, headers).items() if self.label in names]
        cells = dict.fromkeys(own.get(column) for column in columns)
        return [SiblingRange(page, cell.children if cell else []) for cell in cells]


def _first_value_among(following: Iterator[Node], label: Node) -> list[Node]:
    """Return the first block or line after a label, or nothing if the next field comes first."""
    for node in following:
        if _tag(node) == "hr" or _starts_next_field(node, label):
            break
        if isinstance(node, Text) and _LABELLED_LINE.match(node.data):
            break
        if _tag(node) in BLOCKS - {"br"}:
            return [node]
        if text_of([node]).strip("".join(COLONS)):
            return [node, *_rest_of_line(node)]
    return []


def _column_names(grid: Grid, headers: tuple[int, ...]) -> dict[int, set[str]]:
    """Return the names of each column: any of its headers, and all of them in a row, as in "2024 Q1"."""
    if headers not in grid.names:
        names: dict[int, set[str]] = {}
        for column in sorted({column for header in headers for column in grid.cells[header]}):
            cells = dict.fromkeys(grid.cells[header].get(column) for header in headers)
            texts = [fold_label(text_of(cell.children)) for cell in cells if cell]
            names[column] = {*texts, *(collapse(" ".join(texts[start:])) for start in range(len(texts)))}
        grid.names[headers] = names
    return grid.names[headers]


def _grid(page: Page, row: Element) -> Grid | None:
    table = row.closest("table")
    if table is None:
        return None
    grids = _grids.setdefault(page, {})
    if table not in grids:
        grids[table] = Grid(table)
    return grids[table] if row in grids[table].index else None


def _texts(nodes: Sequence[Node]) -> Iterator[Text]:
    for node in nodes:
        if isinstance(node, Text):
            yield node
        else:
            yield from (found for found in node.descendants if isinstance(found, Text))


def _texts_starting(page: Page, nodes: Sequence[Node], start: str) -> list[Text]:
    """Return the text nodes that begin with `start`. A scope is indexed once for all its labels."""
    recent, key = _indexes.setdefault(page, {}), tuple(nodes)
    index = recent.pop(key, None)
    if index is None:
        index = {}
        for text in _texts(nodes):
            index.setdefault(text.data.lstrip()[:3].casefold()[:3], []).append(text)
    recent[key] = index
    if len(recent) > _INDEXED_SCOPES:
        del recent[next(iter(recent))]
    if len(start) == 3:
        return index.get(start, [])
    wanted = {text for first, texts in index.items() if first.startswith(start) for text in texts}
    return [text for text in _texts(nodes) if text in wanted] if len(wanted) > 1 else list(wanted)


def _is_peer(node: Node, heading: Element) -> bool:
    if heading.tag in _HEADINGS:
        return _tag(node) in _HEADINGS and (_tag(node) or "") <= heading.tag
    is_twin = isinstance(node, Element) and (node.tag, node.attr("class")) == (heading.tag, heading.attr("class"))
    return is_twin and (bool(heading.attr("class")) or is_marked_as_label(node))


def _rows_under(row: Element, label: Element, beside: list[Element]) -> list[Node]:
    """Return the one-cell rows below a label that has a row to itself, or only an icon beside it."""
    has_only_icons = all(cell.select_one("a > img") and not text_of([cell]) for cell in beside)
    if not has_only_icons or not is_marked_as_label(label):
        return []
    rows = (node for node in row.next_siblings if isinstance(node, Element))
    under = takewhile(lambda other: len(cells_of(other)) == 1 and not is_marked_as_label(other), rows)
    return [other for other in under if text_of([other])]


def _rows_of_group(heading: Element) -> list[Element]:
    """Return the rows under a header cell that has a row to itself, up to the next such."""
    rows = (node for node in heading.next_siblings if isinstance(node, Element))
    return list(takewhile(lambda row: [cell.tag for cell in cells_of(row)] != ["th"], rows))


def _tag(node: Node | None) -> str | None:
    return node.tag if isinstance(node, Element) else None


def _starts_next_field(node: Node, holder: Node) -> bool:
    text = text_of([node])
    if _tag(node) in _HEADINGS and _tag(holder) in _HEADINGS:
        return True
    if isinstance(node, Text):
        return len(text) > 1 and text.endswith(COLONS)
    if not isinstance(node, Element) or not text:
        return False
    is_twin = isinstance(holder, Element) and (node.tag, node.attr("class")) == (
        holder.tag,
        holder.attr("class"),
    )
    if is_twin and (node.attr("class") or node.tag in ("b", "strong", "label", "li")):
        return True
    lead = next((child for child in node.children if text_of([child])), node)
    return is_marked_as_label(node) or (_tag(lead) in ("b", "strong") and is_marked_as_label(lead))


def _rest_of_line(holder: Node) -> list[Node]:
    def continues(node: Node) -> bool:
        return _tag(node) not in BLOCKS and not _starts_next_field(node, holder)

    return list(takewhile(continues, holder.next_siblings))


def _without_colon(line: list[Node]) -> list[Node]:
    if line and isinstance(line[0], Text):
        return [Text(line[0].data.lstrip().lstrip("".join(COLONS))), *line[1:]]
    return line
