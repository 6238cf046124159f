"""An object of the tree while it is being read, and its shape as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.lists import ListCheck

Item = dict[str, Any]
Annotator = Callable[[bytes, str], Mapping[Any, Any]]  # From an object's address and URL, further keys for it.


@dataclass(eq=False, slots=True)
class Branch:
    """One Section, Region or Record."""

    node: NodePlan
    path: str = ""
    url: str = ""
    address: bytes | None = None  # Where it was first opened.
    is_unknown: bool = False
    in_record: bool = False  # It is a Record, or lies in one.
    is_item: bool = False  # It is a Record that goes out as a Scrapy item.
    in_item: bool = False  # It is such a Record, or goes out as a part of one.
    opened_at: bytes = b""  # A Region opens again on each page.
    content: dict[str, Any] = field(default_factory=dict)  # A name that is absent missed. None is unknown.
    errors: list[dict[str, str]] = field(default_factory=list)
    has_data: bool = False
    is_released: bool = False  # Of a Section: it has no item left to give.
    own_item: Item | None = None  # A Section's Items, as the pipelines left them.
    returned: list[Item] | None = None  # What the pipelines left of a row that has other rows in it, once it is given.
    loaded: Item | None = None  # A Record as its loader left it, for the rows in it.
    possible: frozenset[int] = frozenset()  # The conditions that it meets, or whose value an error hides.
    check: ListCheck | None = None  # Of a Region that has a Next or a Total.
    own_values: Mapping[str, Any] | None = None  # Of a Record of such a Region: the Items on its own page.
    lists: dict[int, ListCheck] | None = None  # The checks of the Regions in it, which end when it does.

    def render(self, annotate: Annotator | None = None) -> Any:
        """Returns it as the tree shows it."""
        children, own_item = self.node.children, self.own_item
        if self.node.is_list:
            return self.value(children[0], annotate)
        if own_item is None:
            rendered, content = {}, self.content
            for child in children:
                name = child.name
                rendered[name] = content[name] if child.is_item and name in content else self.value(child, annotate)
        else:
            remaining = (child for child in children if not child.is_item or child.name in own_item)
            rendered = {child.name: self.value(child, annotate) for child in remaining} | own_item
        for name in self.node.unselected:
            rendered.pop(name, None)
        if self.errors:
            rendered["_errors"] = self.errors
        if annotate and self.address is not None:
            rendered.update(annotate(self.address, self.url))
        return rendered

    def value(self, child: NodePlan, annotate: Annotator | None = None) -> Any:
        """Returns what the tree shows for one of its children, also if that missed."""
        if child.name in self.content:
            value = self.content[child.name]
            return value.render(annotate) if isinstance(value, Branch) else value
        if child.repeats or child.is_item:
            if self.is_unknown:
                return None
            if child.repeats:
                return [] if child.default is None else [child.default]
            return child.default
        if child.is_recursive and not child.is_list:
            return None
        return self.section(child).render()

    def section(self, child: NodePlan) -> "Branch":
        """Returns the branch of a child that does not repeat. If that missed, the branch is empty."""
        inner = self.content.get(child.name)
        return inner if isinstance(inner, Branch) else Branch(child, is_unknown=self.is_unknown)

    def items(self) -> Item:
        """Returns the values of its own Items."""
        node = self.node
        return {
            each.name: self.value(each) for each in node.children if each.is_item and each.name not in node.unselected
        }

    def is_empty(self) -> bool:
        if self.has_data or self.is_unknown or self.errors:
            return False
        for name, value in self.content.items():  # noqa: SIM110 (it runs for each Record, and `all` is slower)
            if not (isinstance(value, Branch) or name in self.node.incidental):
                return False
        return True

    def holds_records(self) -> bool:
        """Whether a repeating Record in it is complete."""
        for child in self.node.children:
            inner = self.content.get(child.name)
            if inner.holds_records() if isinstance(inner, Branch) else child.node.repetitive and inner is not None:
                return True
        return False

    def key(self) -> list[Any]:
        return [_field(self.content, name) for name in self.node.node.key]


def _field(content: Mapping[str, Any], name: str) -> Any:
    """The value of an Item that a Key names, as in "details.upc"."""
    if name in content:
        return content[name]
    outer, _, rest = name.partition(".")
    inner = content.get(outer)
    inner = inner.content if isinstance(inner, Branch) else inner
    return _field(inner, rest) if isinstance(inner, dict) else None
