"""A place where a value may begin, with its label and its surroundings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from turbohtml import Element

from wiccap_scrapy.locators.by_label import fold_label
from wiccap_scrapy.page.page import Page

LINK, IMAGE = "<link>", "<image>"  # They stand where an attribute's name would.


@dataclass(frozen=True)
class Label:
    text: str = ""  # As the page spells it.
    is_marked: bool = False  # By a colon or a tag, and not only by being on every page.
    heading: str = ""  # The label above it, as "Area" is above "total".
    is_repeated: bool = False  # Without its heading, it is ambiguous.
    is_first: bool = False  # Under its heading.
    is_certain: bool = False  # It can't be a value that all the samples happen to share.
    tags: tuple[str, str] = ("", "")  # Of the outermost elements that hold only its heading, and only itself.
    peers: set[str] = field(default_factory=set, compare=False)  # The labels before and after it, and its heading.

    @property
    def key(self) -> tuple[str, str]:
        return fold_label(self.heading) if self.is_repeated else "", fold_label(self.text)


@dataclass(frozen=True, eq=False)
class Place:
    extents: Mapping[str, str]  # The texts that begin here, by how far they reach, the shortest first.
    label: Label = field(default_factory=Label)
    path: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    before: str = ""
    after: str = ""
    position: float = 0  # From 0 to 1.
    chunk: int = -1
    element: Element | None = None
    attribute: str | None = None
    json: str | None = None
    is_after_colon: bool = False  # It shares a text node with its label.
    is_label: bool = False
    spans_texts: bool = False  # Of an old value: it reaches beyond its first text node.
    is_topic: bool = False  # The page's title repeats it.

    @property
    def text(self) -> str:
        return next(iter(self.extents.values()))


def tags_of(place: Place) -> tuple[str, ...]:
    return tuple(step.partition(".")[0] for step in place.path)


def site_address(page: Page, url: str) -> str:
    """The same for a link on the old site and on the new, wherever each is served or saved."""
    if page.site_root and url.startswith(page.site_root):
        return "/" + url.removeprefix(page.site_root)
    return re.sub(r"^\w+://[^/]*", "", url) or "/"
