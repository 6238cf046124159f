"""The part that a value plays on its page: a heading, a byline, the main prose, an entry of a menu."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.looks import UNSHOWN, own_look
from wiccap_scrapy.page.text import BLOCKS
from wiccap_scrapy.repair.locations import Location, tags_of
from wiccap_scrapy.repair.text_locations import names_of
from wiccap_scrapy.repair.witnesses import Testimony, Witnesses
from wiccap_scrapy.repair.words import key_of, stems_of

_MARGINS = frozenset({"nav", "footer", "aside", "button", "select", "dialog", "figure"})
_NEAR_LEVELS = 5


class Role(NamedTuple):
    block: str  # The tag of the nearest block.
    is_link: bool
    is_in_head: bool
    is_in_margin: bool
    is_hidden: bool
    is_fragment: bool  # More of its line follows.
    follows_text: bool  # Its line began before it.
    from_headline: int  # In texts; negative before it.
    peers: int  # How many texts stand in the same markup.
    rank: int  # Its place among those.
    context: frozenset[str]  # The word stems in the names of the elements round it, and in its link.
    whole: Testimony
    opening: Testimony


class Roles:
    """Works out the roles of one scope's locations, when they are asked for."""

    def __init__(self, text_index: TextIndex, locations: Sequence[Location]) -> None:
        self.text_index = text_index
        self.locations = locations
        self.witnesses = Witnesses(text_index.scope)
        self._known: dict[object, Role] = {}

    def of(self, location: Location) -> Role:
        key = (location.chunk, location.element, location.attribute, location.text)
        if key not in self._known:
            self._known[key] = self._role(location)
        return self._known[key]

    def _role(self, location: Location) -> Role:
        tags = tags_of(location)
        above = [location.element, *self.text_index.ancestors(location.element)] if location.element else []
        near = above[location.depth : location.depth + _NEAR_LEVELS]
        link = next((element.attr("href") or "" for element in near if element.tag == "a"), None)
        folders = re.findall(r"(?<=/)[a-z]+(?=/)", link or "")
        peers = self._chunks_by_path.get((location.path, location.attribute), [])
        is_text = location.attribute is None and location.chunk >= 0
        return Role(
            block=next((tag for tag in tags[location.depth :] if tag in BLOCKS), ""),
            is_link=link is not None,
            is_in_head="head" in tags or tags[:1] in (("title",), ("meta",)),
            is_in_margin=not _MARGINS.isdisjoint(tags),
            is_hidden=any(own_look(element) & UNSHOWN for element in above),
            is_fragment=is_text and not self._begins_a_line(self._chunk_after(location)),
            follows_text=is_text and not self._begins_a_line(location.chunk),
            from_headline=location.chunk - self.headline,
            peers=len(peers),
            rank=sum(chunk < location.chunk for chunk in peers),
            context=stems_of(" ".join([*names_of(near), *folders, location.attribute or ""])),
            whole=self.witnesses.of(location.text),
            opening=self.witnesses.of_opening(location.text),
        )

    def _chunk_after(self, location: Location) -> int:
        start = self.text_index.starts[location.chunk]
        return self.text_index.chunk_at(start + max(len(key_of(location.holder)), 1) - 1) + 1

    def _begins_a_line(self, chunk: int) -> bool:
        if not 0 < chunk < len(self.text_index.chunks):
            return True
        return any(tag.lstrip("/") in BLOCKS or tag == "br" for tag in self.text_index.gaps[chunk])

    @cached_property
    def _chunks_by_path(self) -> dict[tuple[tuple[str, ...], str | None], list[int]]:
        chunks = defaultdict(list)
        for location in self.locations:
            if not location.is_after_colon:
                chunks[location.path, location.attribute].append(location.chunk)
        return dict(chunks)

    @cached_property
    def headline(self) -> int:
        """The chunk that best stands for the page's headline: in a heading, and repeated by the page's title."""

        def merit(location: Location) -> tuple[bool, bool, bool]:
            tags = set(tags_of(location))
            is_heading = not tags.isdisjoint(("h1", "h2")) and "nav" not in tags
            is_named = location.is_topic or "title" in self.witnesses.of(location.text).names
            return is_heading and is_named, "h1" in tags, is_named and "title" not in tags

        texts = (each for each in self.locations if not each.attribute)
        best = max(texts, key=merit, default=None)
        return best.chunk if best else 0

    @cached_property
    def starting_elements(self) -> dict[tuple[str, ...], list[tuple[Location, str, Element]]]:
        """Each element with a text, by the tag and the parent's path, with the location and extent of that text."""
        found = defaultdict(list)
        for location in self.locations:
            if location.element and not location.is_after_colon:
                above = [
                    location.element,
                    *islice(location.element.ancestors, max(location.depths.values(), default=0)),
                ]
                for kind, depth in location.depths.items():
                    if isinstance(element := above[depth], Element):
                        found[element.tag, *location.path[depth + 1 :]].append((location, kind, element))
        return dict(found)

    @cached_property
    def run_lengths(self) -> dict[Location, int]:
        """For each location that begins a run of like elements, the length of the longest."""
        lengths: dict[Location, int] = {}
        for entries in self.starting_elements.values():
            siblings = [list(run) for _, run in groupby(entries, key=lambda entry: entry[2].parent)]
            for run in (entries, *siblings):
                lengths[run[0][0]] = max(lengths.get(run[0][0], 0), len(run))
        return lengths
