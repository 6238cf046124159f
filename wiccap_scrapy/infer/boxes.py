"""Sample pages as light trees, in which each node knows its shape and its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.class_names import is_generated, is_layout, is_state
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import UNSEEN, collapse

TEXT = "#text"
EMPHASIS = frozenset({"b", "strong", "i", "em", "u", "mark", "sup", "sub", "code", "wbr"})
_SKIPPED = (UNSEEN - {"head", "title"}) | {"svg", "link", "base", "select", "input", "textarea", "map", "object"}
_TEMPLATE_TEXTS = 6
_NO_SHAPE: frozenset[object] = frozenset()


class Box:
    """A node of a page, or a group of neighbouring nodes that is aligned as one."""

    __slots__ = (
        "_features",
        "chunks",
        "end",
        "key",
        "kids",
        "kind",
        "node",
        "records",
        "shape",
        "start",
        "tag",
        "text",
    )

    def __init__(self, node: Node | None, tag: str, chunks: list["Box"], kids: Sequence["Box"] = ()) -> None:
        self.node = node
        self.tag = tag
        self.kind: tuple[str, ...] = (tag,)
        self.kids = list(kids)
        self.chunks = chunks  # The page's text boxes, of which this one covers start to end.
        self.start: int = kids[0].start if kids else len(chunks)
        self.end: int = kids[-1].end if kids else len(chunks)
        self.text = ""
        self.key: object = None  # What a group is matched by: its label, or the list that it is.
        self.records: list[list[Box]] = []
        self.shape: frozenset[object] = _NO_SHAPE.union(*{kid.shape for kid in kids}) if kids else _NO_SHAPE
        self._features: frozenset[object] | None = None

    @property
    def texts(self) -> list["Box"]:
        return self.chunks[self.start : self.end]

    @property
    def size(self) -> int:
        return self.end - self.start

    def features(self, recurring: frozenset[str]) -> frozenset[object]:
        """Its shape, with its first few texts that belong to the template."""
        if self._features is None:
            first = self.chunks[self.start : min(self.end, self.start + 4 * _TEMPLATE_TEXTS)]
            fixed = [chunk.text for chunk in first if chunk.text in recurring][:_TEMPLATE_TEXTS]
            self._features = self.shape.union(fixed) if fixed else self.shape
        return self._features


class Samples:
    def __init__(self, pages: Sequence[Page]) -> None:
        themes = _themes(pages)
        self.roots = [_build(page, themes) for page in pages]
        self.frequency = Counter(text for root in self.roots for text in {chunk.text for chunk in root.texts})
        needed = max(2, 0.6 * len(pages))
        self.recurring = frozenset(text for text, count in self.frequency.items() if count >= needed)
        headings = (collapse(heading.text) for page in pages for heading in page.root.select("h1")[:2])
        self.subjects = {text for text in headings if len(text) > 5 and self.frequency[text] < min(2, len(pages))}


def group(tag: str, members: Sequence[Box], key: object = None) -> Box:
    box = Box(None, tag, members[0].chunks, members)
    box.key = key
    return box


def overlap(first: frozenset[object], second: frozenset[object]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def _themes(pages: Sequence[Page]) -> frozenset[str]:
    """Classes that take one another's place from page to page, such as news_title and sport_title."""
    families: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for number, page in enumerate(pages if len(pages) > 2 else ()):
        for name in {name for element in page.root.select("[class]") for name in (element.attr("class") or "").split()}:
            if len(words := re.split(r"[-_]+", name)) > 1:
                families["*_" + "_".join(words[1:])].append((number, name))
                families["_".join(words[:-1]) + "_*"].append((number, name))
    return frozenset(
        name
        for members in families.values()
        if [number for number, _ in members] == list(range(len(pages))) and len({name for _, name in members}) > 1
        for _, name in members
    )


@lru_cache(maxsize=20_000)
def _kind(tag: str, classes: str, themes: frozenset[str]) -> tuple[str, ...]:
    names = [name for name in classes.split() if not is_state(name) and not (is_generated(name) and name[-1].isdigit())]
    return (tag, *sorted(("theme" if name in themes else name for name in names), key=is_layout)[:1])


def _build(page: Page, themes: frozenset[str]) -> Box:
    chunks: list[Box] = []
    shapes: dict[object, frozenset[object]] = {}
    root = Box(page.root, "#page", chunks)
    pending = [(root, iter(page.root.children))]
    while pending:
        box, children = pending[-1]
        node = next(children, None)
        if isinstance(node, Text) and (text := collapse(node.data)):
            chunk = Box(node, TEXT, chunks)
            chunk.text, chunk.end, chunk.shape = text, chunk.start + 1, _TEXT_SHAPE
            chunks.append(chunk)
            box.kids.append(chunk)
        elif isinstance(node, Element) and node.tag not in _SKIPPED and (node.tag != "meta" or node.attr("itemprop")):
            kid = Box(node, node.tag, chunks)
            kid.kind = _kind(node.tag, node.attr("class") or node.attr("itemprop") or "", themes)
            box.kids.append(kid)
            pending.append((kid, iter(node.children)))
        elif node is None:
            pending.pop()
            box.end = len(chunks)
            _see_through_fonts(box)
            outline = (box.kind, *[(kid.kind, kid.shape) for kid in box.kids])
            box.shape = shapes.get(outline) or shapes.setdefault(outline, _shape(box))
    return root


def _see_through_fonts(box: Box) -> None:
    """A browser reopens each unclosed <font> in every later block, so their depth says nothing of the template."""
    box.kids = [kid for kid in box.kids if kid.tag != "font" or kid.kids]
    if len(box.kids) == 1 and box.kids[0].kind == ("font",):
        box.kids = box.kids[0].kids


_TEXT_SHAPE: frozenset[object] = frozenset([TEXT])


def _shape(box: Box) -> frozenset[object]:
    has_text = any(kid.tag == TEXT for kid in box.kids)
    shape: set[object] = {box.kind}
    for kid in box.kids:
        if kid.tag == TEXT or (has_text and kid.tag in EMPHASIS and kid.shape <= {kid.kind, (kid.kind, TEXT)}):
            shape.add((box.kind, TEXT))  # Highlighted words come and go, and say nothing of the template.
        else:
            shape.add((box.kind, kid.kind))
            shape |= kid.shape
    if box.tag == "tr":
        shape.add(("cells", len(box.kids)))
    return frozenset(shape)
