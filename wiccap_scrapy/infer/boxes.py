"""Sample pages as light trees, in which each node knows its shape and its text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from turbohtml import Element, Node, Text

from wiccap_scrapy.analysis.signatures import Signature, signature
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import UNSEEN, collapse

Shape = frozenset[object]  # The signatures in a box, and the pairs of them that are parent and child.

TEXT = "#text"
TEXT_SHAPE: Shape = frozenset([TEXT])
EMPHASIS = frozenset({"b", "strong", "i", "em", "u", "mark", "sup", "sub", "code", "wbr"})
INLINE = EMPHASIS | {"a", "span", "font", "abbr", "cite", "small", "q", "tt"}
_SKIPPED = (UNSEEN - {"head", "title"}) | {"svg", "link", "base", "select", "input", "textarea", "map", "object"}
_TEMPLATE_TEXTS = 6


@dataclass(eq=False, repr=False, slots=True)
class Box:
    """A node of a page, or a group of neighbouring nodes that is aligned as one."""

    node: Node | None
    tag: str
    signature: Signature
    page_texts: list["Box"]  # All text boxes of the page, of which this one covers `start` to `end`.
    start: int
    end: int = 0
    children: list["Box"] = field(default_factory=list)
    shape: Shape = frozenset()
    text: str = ""
    key: object = None  # What a group is matched by: its label, or the list that it is.
    records: Sequence[list["Box"]] = ()
    is_data: bool = False  # It is known to be no part of the template.
    _features: Shape | None = None

    @property
    def texts(self) -> list["Box"]:
        return self.page_texts[self.start : self.end]

    @property
    def first_text(self) -> "Box":
        return self.page_texts[self.start]

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def has_class(self) -> bool:
        return len(self.signature) > 1

    @property
    def element(self) -> Element | None:
        """The element that it starts with or, for a text, stands in."""
        node = self.nodes()[0]
        element = node.parent if self.tag == TEXT else node
        return element if isinstance(element, Element) else None

    def nodes(self) -> list[Node]:
        """The page's own nodes that it covers, with the white space between them."""
        if self.node is not None:
            return [self.node]
        nodes, last = self.children[0].nodes()[:1], self.children[-1].nodes()[-1]
        while nodes[-1] != last and (following := nodes[-1].next_sibling) is not None:
            nodes.append(following)
        return nodes

    def features(self, recurring: frozenset[str]) -> Shape:
        """Its shape, with its first few texts that belong to the template."""
        if self._features is None:
            fixed = [chunk.text for chunk in self.texts[: 4 * _TEMPLATE_TEXTS] if chunk.text in recurring]
            self._features = self.shape.union(fixed[:_TEMPLATE_TEXTS]) if fixed else self.shape
        return self._features


class SampleTrees:
    """The trees of the pages. A text that is `recurring`, on most of them, is likely to be the template's."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.roots = [box_tree(page) for page in pages]
        self.frequency = Counter(text for root in self.roots for text in {chunk.text for chunk in root.texts})
        needed = max(2, 0.6 * len(pages))
        self.recurring = frozenset(text for text, count in self.frequency.items() if count >= needed)
        headings = (collapse(heading.text) for page in pages for heading in page.root.select("h1")[:2])
        self.subjects = {text for text in headings if len(text) > 5 and self.frequency[text] < min(2, len(pages))}


def group(tag: str, members: list[Box], key: object = None) -> Box:
    """One box for neighbouring boxes."""
    shape: Shape = frozenset().union(*{member.shape for member in members})
    return Box(None, tag, (tag,), members[0].page_texts, members[0].start, members[-1].end, members, shape, key=key)


def box_tree(page: Page) -> Box:
    """The box of a whole page. It is built without recursion, as pages can be very deep."""
    texts: list[Box] = []
    shapes: dict[object, Shape] = {}
    root = Box(page.root, "#page", ("#page",), texts, 0)
    pending = [(root, iter(page.root.children))]
    while pending:
        box, children = pending[-1]
        node = next(children, None)
        if isinstance(node, Text) and (text := collapse(node.data)):
            texts.append(Box(node, TEXT, (TEXT,), texts, len(texts), len(texts) + 1, shape=TEXT_SHAPE, text=text))
            box.children.append(texts[-1])
        elif isinstance(node, Element) and node.tag not in _SKIPPED and (node.tag != "meta" or node.attr("itemprop")):
            box.children.append(Box(node, node.tag, signature(node), texts, len(texts)))
            pending.append((box.children[-1], iter(node.children)))
        elif node is None:
            pending.pop()
            box.end = len(texts)
            _unwrap_fonts(box)
            outline = (box.signature, *[(child.signature, child.shape) for child in box.children])
            box.shape = shapes.get(outline) or shapes.setdefault(outline, _shape(box))
    return root


def _unwrap_fonts(box: Box) -> None:
    """Drops empty and enclosing <font> tags, as a browser reopens each unclosed one in every later block."""
    box.children = [child for child in box.children if child.tag != "font" or child.children]
    if len(box.children) == 1 and box.children[0].signature == ("font",):
        box.children = box.children[0].children


def _shape(box: Box) -> Shape:
    has_text = any(child.tag == TEXT for child in box.children)
    shape: set[object] = {box.signature}
    for child in box.children:
        is_highlight = has_text and child.tag in EMPHASIS and child.shape <= {child.signature, (child.signature, TEXT)}
        if child.tag == TEXT or is_highlight:
            shape.add((box.signature, TEXT))  # Highlighted words come and go, and say nothing of the template.
        else:
            shape.add((box.signature, child.signature))
            shape |= child.shape
    if box.tag == "tr":
        shape.add(("cells", len(box.children)))
    return frozenset(shape)
