"""A scope's text laid out flat, so that a value can be found in it whatever tags it spans."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import accumulate, takewhile
from unicodedata import normalize

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.scopes import Scope, SiblingRange
from wiccap_scrapy.page.text import UNSEEN, collapse

_TYPOGRAPHY = str.maketrans("‘’“”–—−：", "''\"\"---:", "\u200b\xad\ufeff")
_SKIPPED = UNSEEN - {"head", "title"}
_MAX_OCCURRENCES = 300


def bare(text: str) -> str:
    """Return only a text's letters and digits, so that "1 ½ cups," equals "1 1/2 cups"."""
    return re.sub(r"[\W_]", "", normalize("NFKD", text.casefold()))


def compact(text: object) -> str:
    """Return a text without case, spaces or typography, so that texts which people would type alike are equal."""
    return "".join(normalize("NFD", str(text).translate(_TYPOGRAPHY).casefold()).split())


@lru_cache(maxsize=100_000)  # Fields are compared each with each.
def letters_of(text: str) -> str:
    """Return a text's letters and digits, by which it is the same however it is set."""
    return re.sub(r"[\W_]+", "", compact(text))


@dataclass(frozen=True)
class Context:
    """What stands on either side of some text."""

    text_before: str
    tags_before: frozenset[str]
    tags_after: frozenset[str]
    text_after: str


class TextIndex:
    """A scope's text nodes (`chunks`), each in compact form (`pieces`), and all of those joined (`text`)."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.tree = tree = scope.tree()
        self.root: Node | None = None if isinstance(tree, SiblingRange) else tree.node
        self.tops = list(tree.nodes) if isinstance(tree, SiblingRange) else list(tree.node.children)
        self.chunks: list[Text] = []
        self.gaps: list[list[str]] = [[]]  # The tags before each chunk, and after the last.
        self.elements: list[Element] = []
        pending: list[Node | str] = list(reversed(self.tops))
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                self.gaps[-1].append(node)
            elif isinstance(node, Element) and node.tag not in _SKIPPED:
                self.elements.append(node)
                self.gaps[-1].append(node.tag)
                pending.append(f"/{node.tag}")
                pending.extend(reversed(node.children))
            elif isinstance(node, Text) and node.data.strip():
                self.chunks.append(node)
                self.gaps.append([])
        self.pieces = [compact(chunk.data) for chunk in self.chunks]
        self.starts = [0, *accumulate(map(len, self.pieces))]
        self.text = "".join(self.pieces)

    @cached_property
    def piece_set(self) -> frozenset[str]:
        return frozenset(self.pieces)

    @cached_property
    def chunk_numbers(self) -> dict[Text, int]:
        return {chunk: number for number, chunk in enumerate(self.chunks)}

    @cached_property
    def headings(self) -> list[str]:
        return [element.text for element in self.elements if element.tag in ("title", "h1")]

    @cached_property
    def main_heading_chunk(self) -> int | None:
        """The number of the first chunk that is in an h1."""
        inside = (node for element in self.elements if element.tag == "h1" for node in element.descendants)
        texts = (node for node in inside if isinstance(node, Text) and node in self.chunk_numbers)
        return next((self.chunk_numbers[text] for text in texts), None)

    @cached_property
    def attributes(self) -> list[tuple[Element, str, str]]:
        own = [self.root] if isinstance(self.root, Element) else []
        return [
            (element, name, value)
            for element in own + self.elements
            for name in element.attrs
            if name != "style" and (value := element.attr(name))
        ]

    @cached_property
    def compact_attributes(self) -> list[str]:
        return [compact(value) for _, _, value in self.attributes]

    def occurrences(self, value: str) -> Iterator[tuple[int, int]]:
        key, start = compact(value), -1
        for _ in range(_MAX_OCCURRENCES if key else 0):
            if (start := self.text.find(key, start + 1)) < 0:
                return
            yield start, start + len(key)

    def spelled_loosely(self, value: str) -> Iterator[str]:
        """Yield the texts of the runs of whole chunks that differ from the value only in punctuation."""
        pieces, key = self._bare_pieces, bare(value)
        for first in (number for number, piece in enumerate(pieces) if piece and key.startswith(piece)):
            last, joined = first, pieces[first]
            while len(joined) < len(key) and last + 1 < len(pieces):
                last += 1
                joined += pieces[last]
            if joined == key:
                yield "".join(chunk.data for chunk in self.chunks[first : last + 1])

    @cached_property
    def _bare_pieces(self) -> list[str]:
        return [bare(piece) for piece in self.pieces]

    def has_label(self, label: str) -> bool:
        """Tell whether a label stands here with a colon after it."""
        return f"{compact(label)}:" in self.text

    def chunks_in(self, element: Element) -> list[int]:
        """Return the numbers of the chunks inside an element."""
        numbers = self.chunk_numbers
        return [numbers[node] for node in element.descendants if isinstance(node, Text) and node in numbers]

    def chunk_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def context(self, start: int, end: int) -> Context:
        def tags(offset: int, nearest: slice) -> frozenset[str]:
            index = self.chunk_at(offset)
            return frozenset(self.gaps[index][nearest] or ["edge"]) if self.starts[index] == offset else frozenset()

        before, after = self.text[max(start - 8, 0) : start], self.text[end : end + 6]
        return Context(before, tags(start, slice(-4, None)), tags(end, slice(4)), after)

    def ancestors(self, node: Node) -> list[Element]:
        """Return a node's ancestors, from its parent up to the scope's own element, which is left out."""
        found = []
        while node not in self._top_set and isinstance(parent := node.parent, Element) and parent != self.root:
            found.append(node := parent)
        return found

    def elements_holding_only(self, chunk: int) -> list[Element]:
        """Return the nearest few elements round a chunk that hold no other word, innermost first."""
        worded = self._worded_chunks
        before, after = bisect_left(worded, chunk), bisect_right(worded, chunk)
        neighbours = worded[max(before - 1, 0) : before] + worded[after : after + 1]
        shared = {above for number in neighbours for above in self.ancestors(self.chunks[number])}
        return list(takewhile(lambda above: above not in shared, self.ancestors(self.chunks[chunk])[:4]))

    @cached_property
    def _worded_chunks(self) -> list[int]:
        return [number for number, piece in enumerate(self.pieces) if re.search(r"\w", piece)]

    @cached_property
    def _top_set(self) -> frozenset[Node]:
        return frozenset(self.tops)

    def nearest_texts(self, value: str) -> list[str]:
        parents = (chunk.parent.text for chunk in self.chunks if chunk.parent and len(chunk.parent.children) < 9)
        texts = {collapse(text) for text in (*(chunk.data for chunk in self.chunks), *parents) if len(text) < 2000}
        texts.update(text for _, name, text in self.attributes if name in ("href", "src", "content", "title", "alt"))
        matcher = SequenceMatcher(b=value.casefold()[:300], autojunk=False)

        def closeness(text: str, exactly: bool) -> float:
            matcher.set_seq1(text.casefold()[:300])
            return matcher.ratio() if exactly else matcher.quick_ratio()

        shortlist = nlargest(40, sorted(texts), key=lambda text: closeness(text, False))
        return sorted(shortlist, key=lambda text: -closeness(text, True))[:3]
