"""Where each part of a page lies: in which zones, such as a menu or the main content, and how far down."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.infer.boxes import TEXT, Box
from wiccap_scrapy.page.looks import UNSHOWN, own_look
from wiccap_scrapy.page.page import Page

Zones = frozenset[str]

# The tags, roles and words of classes that mark each zone.
_ZONE_WORDS = {
    "menu": "nav navigation navbar menu menubar megamenu submenu subnav dropdown breadcrumb breadcrumbs toc tablist",
    "pager": "pagination pager paging",
    "header": "header masthead topbar",
    "footer": "footer contentinfo copyright legal disclaimer",
    "aside": "aside complementary sidebar rail",
    "filter": "filter filters facet facets refinement refinements refine sort sorting fieldset label",
    "dialog": "dialog modal popup popover drawer cookie cookies consent onetrust minicart newsletter subscribe tooltip",
    "related": "related recommended recommendations recently popular trending similar upsell",
    "advert": "ad ads advert advertisement sponsored promo promotion",
    "carousel": "carousel slider swiper slick splide",
    "main": "main",
    "entries": "product products result results listing collection post posts article card story",
    "prose": "description desc intro seo faq faqs accordion rte wysiwyg prose",
    "reviews": "review reviews comment comments testimonial testimonials",
}
_ZONE_OF = {word: zone for zone, words in _ZONE_WORDS.items() for word in words.split()}
CHROME = frozenset({"menu", "pager", "header", "footer", "aside", "filter", "dialog", "related", "hidden"})
_MAIN = "main, [role=main], #main"
_HEADING_IN_MAIN = f":is({_MAIN}) h1"
_WRAPPER = 0.6  # An element with this share of the text wraps the page, and a class such as has-sidebar is no zone.


class Layout:
    """One page's boxes with their zones. Lengths and offsets are in characters of its text."""

    def __init__(self, page: Page, root: Box) -> None:
        self.page, self.root = page, root
        self.offsets = [0, *accumulate(len(chunk.text) for chunk in root.texts)]
        self.total = max(self.offsets[-1], 1)
        self.zones: dict[Box, Zones] = {root: frozenset()}
        self.parents: dict[Box, Box] = {}
        self.boxes: dict[object, Box] = {}  # By element, in page order.
        for box in descendants([root]):
            for child in box.children:
                self.parents[child] = box
                self.zones[child] = self.zones[box] | self._own_zones(child)
            if isinstance(box.node, Element):
                self.boxes[box.node] = box
        self.copies = Counter(chunk.text for chunk in root.texts)
        headings = [box for box in self.boxes.values() if box.tag == "h1" and box.size]
        title = _stems([box for box in self.boxes.values() if box.tag == "title"][:1])
        self.heading = min(
            headings,
            key=lambda box: (len(self.zones[box] & CHROME - {"header"}), title.isdisjoint(_stems([box]))),
            default=None,
        )
        self.topic = _stems([self.heading]) if self.heading else title
        self.has_main = any("main" in self.zones[chunk] for chunk in root.texts)

    def length(self, boxes: Sequence[Box]) -> int:
        """Returns the length of the text of neighbouring boxes."""
        return self.offsets[boxes[-1].end] - self.offsets[boxes[0].start]

    def extent(self, boxes: Sequence[Box]) -> int:
        """Returns a number with one bit set for each character of neighbouring boxes."""
        return ((1 << self.length(boxes)) - 1) << self.offsets[boxes[0].start]

    def place_features(self, box: Box) -> dict[str, float]:
        """Returns the features of where a box lies."""
        zones, depth = self.zones[box], self.offsets[box.start] / self.total
        features = {f"in_{zone}": 1.0 for zone in zones}
        features["in_any_chrome"] = bool(zones & CHROME)
        features["outside_main"] = self.has_main and "main" not in zones
        features["before_heading"] = self.heading is not None and box.end <= self.heading.start
        features["depth_in_page"] = depth
        features["near_the_end"] = depth**8
        return features

    def _own_zones(self, box: Box) -> Zones:
        element = box.node
        if box.tag == TEXT or not isinstance(element, Element):
            return frozenset()
        names = (element.attr(name) or "" for name in ("role", "id", "class", "data-testid"))
        zones = _zones_named(box.tag, " ".join(names)[:300]) - {"main"}
        if own_look(element) & UNSHOWN or element.attr("aria-hidden") == "true" or box.tag == "head":
            zones |= {"hidden"}
        if self.length([box]) > _WRAPPER * self.total and box.tag not in ("nav", "footer", "header"):
            holds_content = element.select_one("h1, main") is not None
            zones = frozenset() if holds_content else _zones_named("", element.attr("role") or "") | zones & {"dialog"}
        elif zones & CHROME - {"hidden"} and element.select_one(_HEADING_IN_MAIN) and not element.closest(_MAIN):
            zones = frozenset()
        if box.tag == "main" or element.attr("role") == "main":
            zones = frozenset({"main"})
        return zones | {box.tag} if box.tag in ("a", "button") else zones


def _stems(boxes: Sequence[Box]) -> set[str]:
    """Returns the longer words of their first texts, without the last letter, which may mark a plural."""
    chunks = (chunk for box in boxes for chunk in box.texts[:3])
    return {word[:-1] for chunk in chunks for word in re.findall(r"\w{4,}", chunk.text.lower())}


@lru_cache(maxsize=20_000)
def _zones_named(tag: str, names: str) -> Zones:
    plain = re.sub(r"\S*[:\[]\S*|\b(has|with|no)-\S*", "", names)  # Utility classes, and those that tell of others.
    return frozenset(_ZONE_OF[word] for word in (tag, *words_in(plain)) if word in _ZONE_OF)


def descendants(boxes: Sequence[Box]) -> Iterator[Box]:
    """Yields the boxes and all that they hold, in page order."""
    pending = list(reversed(boxes))
    while pending:
        box = pending.pop()
        yield box
        pending += reversed(box.children)


def scaled(count: float, large: float) -> float:
    """Returns a count as a feature that grows by its logarithm, from 0 for none to 1 for `large` or more."""
    return min(math.log1p(count) / math.log1p(large), 1)
