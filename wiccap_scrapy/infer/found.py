"""The fields and lists that have locators, and wait for their names."""

from dataclasses import dataclass

from turbohtml import Element

from wiccap_scrapy.analysis.segmentation import Segmentation
from wiccap_scrapy.rule.model import Node


@dataclass(eq=False)
class FoundItem:
    node: Node  # It has no name yet.
    values: dict[int, tuple[str, ...]]
    element: Element | None
    labels: tuple[str, ...]
    lead_in: str | None = None  # Fixed text just before it that is not marked up as a label.
    part_of: "FoundItem | None" = None
    words: str | None = None  # Fixed text beside it in its own text node.
    confidence: float | None = None  # The probability that it is data, where a model has judged it.
    role: str | None = None  # A name that its place gives it, such as "old_price" or "introduction".
    source: str | None = None  # The structured data that it is read from, and that gives it its role.
    is_typed: bool = False  # It is a number or a truth value in JSON, and needs no conversion.

    @property
    def all_values(self) -> list[str]:
        return [value for each in self.values.values() for value in each]


@dataclass(eq=False)
class FoundList:
    segmentation: Segmentation
    content: list["FoundItem | FoundList"]
    element: Element | None
    labels: tuple[str, ...]
    length: int  # Of all its text.
    is_everywhere: bool
    confidence: float | None = None  # The probability that it is the page's main data.
    warnings: tuple[str, ...] = ()

    @property
    def weight(self) -> float:
        """Ranks the lists of a list page. The main one has the most."""
        return self.length * (1 if self.confidence is None else self.confidence**2)
