"""Where each element of a tree stands in the source that it was parsed from."""

from turbohtml import Element, Node, Text


class SourceMap:
    def __init__(self, source: str, root: Node, located_twin: Node) -> None:
        self.source = source
        self._twins = dict(zip(root.select("*"), located_twin.select("*"), strict=True))
        self._early_ends: dict[Element, int] = {}

    def is_left_open(self, element: Element) -> bool:
        """Whether the source has its start tag, and no end tag."""
        twin = self._twins.get(element)
        location = twin.source_location if twin else None
        return location is not None and location.end_tag is None

    def end_before(self, element: Element, inner: Element) -> None:
        """Takes an element to end where one inside it begins."""
        self._early_ends[element] = self.outer(inner)[0]

    def start_tag(self, element: Element) -> tuple[int, int] | None:
        """Returns the start tag's offsets, or None if the parser supplied the element, as with a missing tbody."""
        twin = self._twins.get(element)
        location = twin.source_location if twin else None
        return (location.start_tag.start_offset, location.start_tag.end_offset) if location else None

    def outer(self, element: Element) -> tuple[int, int]:
        twin = self._twins.get(element)
        if twin is None:
            return 0, len(self.source)
        start = _start(twin)
        end = self._early_ends.get(element) or self._end(twin, start or 0)
        return end if start is None else start, end

    def inner(self, element: Element) -> tuple[int, int]:
        start, end = self.outer(element)
        twin = self._twins.get(element)
        if twin and (location := twin.source_location):
            start = location.start_tag.end_offset
            end = min(location.end_tag.start_offset, end) if location.end_tag else end
        return start, end

    def _end(self, twin: Element, start: int) -> int:
        if location := twin.source_location:
            if location.end_tag:
                return location.end_tag.end_offset
            if not twin.children and isinstance(twin.next_sibling, Text):
                return location.start_tag.end_offset
        # With no end tag, it reaches to the next tag outside it.
        node: Node | None = twin
        while isinstance(node, Element):
            if (location := node.source_location) and location.end_tag:
                return location.end_tag.start_offset
            for sibling in node.next_siblings:
                if isinstance(sibling, Element) and (following := _start(sibling)) and following > start:
                    return following
            node = node.parent
        return len(self.source)


def _start(twin: Element) -> int | None:
    location = twin.source_location or next(filter(None, (e.source_location for e in twin.iter_elements())), None)
    return location.start_tag.start_offset if location else None
