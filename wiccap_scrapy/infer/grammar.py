"""A union-free regular expression over tags, texts and fields, with the page parts that each symbol stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from string import ascii_uppercase
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.infer.boxes import Box
from wiccap_scrapy.infer.splitting import Split

_VOID = frozenset({"br", "hr", "img", "meta", "wbr", "source"})


class Instance(NamedTuple):
    owner: int  # The page or, inside an iterator, the record.
    boxes: list[Box]


class Member(NamedTuple):
    owner: int
    box: Box
    value: str


@dataclass(eq=False)
class Part:
    optional: bool = field(default=False, kw_only=True)


@dataclass(eq=False)
class Constant(Part):
    text: str


@dataclass(eq=False)
class Field(Part):
    members: list[Member]
    labels: tuple[str, ...]  # Outermost first.
    attribute: str | None = None
    split: Split | None = None

    @property
    def element(self) -> Element | None:
        return self.members[0].box.element

    @property
    def varies(self) -> bool:
        return len({member.value for member in self.members}) > 1


@dataclass(eq=False)
class Block(Part):
    """An element or, with no tag, a label and what it introduces."""

    tag: str | None
    content: list[Part]
    instances: Sequence[Instance]
    labels: tuple[str, ...]


@dataclass(eq=False)
class Repeat(Part):
    records: list[Instance]
    content: list[Part]
    labels: tuple[str, ...]

    @property
    def element(self) -> Element | None:
        return self.records[0].boxes[0].element


def leaves(parts: Sequence[Part]) -> Iterator[Constant | Field | Repeat]:
    for part in parts:
        if isinstance(part, Block):
            yield from leaves(part.content)
        elif isinstance(part, Constant | Field | Repeat):
            yield part


def has_data(parts: Sequence[Part]) -> bool:
    return any(
        isinstance(part, Field) or (isinstance(part, Repeat) and has_data(part.content)) for part in leaves(parts)
    )


def notation(parts: Sequence[Part]) -> str:
    """The grammar as the paper writes it: $A is a field, (…)+ an iterator, (…)? an optional, ... fixed markup."""
    names = ("$" + "".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))

    def sequence(content: Sequence[Part]) -> str:
        written: list[str] = []
        for part in content:
            text = write(part) if not (isinstance(part, Field) and part.attribute) else ""
            if written and part.optional and text and written[-1].endswith(")?") and not has_data([part]):
                continue
            if text and not (text == "..." and written[-1:] == ["..."]):
                written.append(f"({text})?" if part.optional and text != "..." else text)
        return " ".join(written)

    def write(part: Part) -> str:
        if isinstance(part, Constant):
            return part.text
        if isinstance(part, Field):
            return " ".join(piece or next(names) for piece in (part.split.pieces if part.split else [None]))
        if not has_data([part]) and sum(1 for _ in leaves([part])) > 3:
            return "..."
        if isinstance(part, Repeat):
            return f"({sequence(part.content)})+"
        assert isinstance(part, Block)
        if part.tag is None:
            return sequence(part.content)
        own = (inner for inner in part.content if isinstance(inner, Field) and inner.attribute)
        opening = " ".join([part.tag.upper(), *(f"{inner.attribute}={next(names)}" for inner in own)])
        if part.tag in _VOID:
            return f"<{opening}/>"
        return " ".join(filter(None, [f"<{opening}>", sequence(part.content), f"</{part.tag.upper()}>"]))

    return sequence(parts)
