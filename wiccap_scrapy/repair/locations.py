"""Describes a location where a value may begin, with its label and its surroundings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.locators.json_entries import json_entries
from wiccap_scrapy.page.labels import fold_label
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Data, Scope
from wiccap_scrapy.repair.words import key_of

LINK, IMAGE = "<link>", "<image>"  # They stand where an attribute's name would.
MAX_JSON_ENTRIES = 5000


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
class Location:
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
    is_struck: bool = False
    is_topic: bool = False  # The page's title repeats it.
    depths: Mapping[str, int] = field(default_factory=dict)  # For an extent that is an element, its step in `path`.
    beyond: Mapping[str, str] = field(default_factory=dict)  # The text after each extent; `after` is the shortest's.
    followers: tuple[str, ...] = ()  # The further values of a Multiple Item.
    members: tuple[Element, ...] = ()  # The elements of all its values, if each is one.

    @property
    def text(self) -> str:
        return next(iter(self.extents.values()))

    @property
    def values(self) -> tuple[str, ...]:
        return self.text, *self.followers

    @property
    def depth(self) -> int:
        """How many steps of `path` lie inside the value, once its extent is settled."""
        return self.depths.get("value", 0)

    @property
    def holder(self) -> str:
        """The whole text that an Item's value was cut out of."""
        return self.extent("holder")

    def extent(self, kind: str) -> str:
        return self.extents.get(kind, self.text)

    def has_extent(self, value: str) -> bool:
        return key_of(value) in map(key_of, self.extents.values())

    def holds(self, value: str) -> bool:
        """Whether the value is one of its extents, or a part of the shortest."""
        return key_of(value) in key_of(self.text) or self.has_extent(value)


def json_locations(scope: Scope) -> list[Location]:
    """Returns a location for each leaf of the scope's JSON, labelled by its key."""
    found: list[Location] = []
    for keys, path, value in islice(json_entries(scope), MAX_JSON_ENTRIES):
        if keys and not isinstance(value, dict | list | None) and (text := Data(scope.page, value).text()):
            spoken = [" ".join(words_in(key)) or key for key in keys]
            heading = " ".join(spoken[-2:-1])
            label = Label(spoken[-1], True, heading, is_repeated=len(keys) > 1, is_first=True, is_certain=True)
            names, before = frozenset(" ".join(spoken).split()), found[-1].label.text if found else ""
            found.append(Location({"value": text}, label, keys, names, before, after=path, json=path))
    return found


def tags_of(location: Location) -> tuple[str, ...]:
    return tuple(step.partition(".")[0] for step in location.path)


def site_address(page: Page, url: str) -> str:
    """Returns a URL from its site's root on, so that it is the same wherever the site is served or saved."""
    if page.site_root and url.startswith(page.site_root):
        return "/" + url.removeprefix(page.site_root)
    return re.sub(r"^\w+://[^/]*", "", url) or "/"
