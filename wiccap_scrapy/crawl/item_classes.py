"""Gives Records to pipelines and feeds as instances of the user's classes, as WDM_ITEM_CLASSES asks."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from itemadapter import ItemAdapter

from wiccap_scrapy.crawl.by_node import classes_by_node
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Row, RowKind
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.output.builder import error_entry
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.problems import Code

_MAX_UNDER_WAY = 10_000  # A spider middleware that drops an item does not say so.


class Origin(NamedTuple):
    """What the tree needs to know of an item, and the item itself may not hold."""

    path: str | None
    keys: Mapping[str, str] = {}  # The rule's name for each field that the class spells otherwise.
    rest: Mapping[str, Any] = {}  # What the class has no field for.
    order: tuple[str, ...] = ()

    def restored(self, item: Any) -> Item:
        """Returns an item that has passed the pipelines, as the tree takes it."""
        if not self.order:
            return item if isinstance(item, dict) else ItemAdapter(item).asdict()
        fields = ItemAdapter(item).asdict()
        whole = {**self.rest, **{self.keys.get(name, name): value for name, value in fields.items()}}
        if not whole.get("_errors"):
            whole.pop("_errors", None)
        return {key: whole[key] for key in self.order if key in whole} | whole


def compile_item_classes(plan: Plan, setting: Mapping[str, Any]) -> dict[NodePlan, type]:
    """Returns the classes by their nodes."""
    nodes = [node for node in plan.nodes if not node.is_item]
    kind = "an item class, such as a scrapy.Item or a dataclass"
    return classes_by_node("WDM_ITEM_CLASSES", setting, nodes, ItemAdapter.is_item_class, kind)


class ItemMaker:
    """Makes the instances, and remembers where each belongs until it reaches the pipelines."""

    def __init__(self, classes: Mapping[NodePlan, type], tally: Tally) -> None:
        self._classes = classes
        self._tally = tally
        self._under_way: dict[int, tuple[Any, Origin]] = {}  # By identity, which holding the item keeps unique.
        self._warned: set[tuple[NodePlan, str]] = set()

    def make(self, node: NodePlan, item: Item) -> Any:
        """Returns what pipelines get for an item of this node."""
        item = self._with_instances(node, item, item["_url"])
        if node not in self._classes:
            return item
        names = self._names(node, item, item["_url"], "so pipelines and feeds don't get it")
        instance = self._instance(node, item, names, item["_url"])
        if instance is not item:
            rest = {key: value for key, value in item.items() if key not in names}
            keys = {name: key for key, name in names.items()}
            self._under_way[id(instance)] = instance, Origin(item["_path"], keys, rest, tuple(item))
            if len(self._under_way) > _MAX_UNDER_WAY:
                del self._under_way[next(iter(self._under_way))]
        return instance

    def origin_of(self, item: Any) -> Origin:
        """Returns the origin of an item that has passed the spider middlewares."""
        if id(item) in self._under_way:
            return self._under_way.pop(id(item))[1]
        path = (item if isinstance(item, dict) else ItemAdapter(item)).get("_path")
        given = [key for key, (_, origin) in self._under_way.items() if path in (None, origin.path)]
        return self._under_way.pop(given[0])[1] if len(given) == 1 else Origin(path)  # A middleware made a copy.

    def _with_instances(self, node: NodePlan, fields: Item, url: str) -> Item:
        inner = (child for child in node.children if not child.is_item and child.name in fields)
        return fields | {child.name: self._nested(child, fields[child.name], url) for child in inner}

    def _nested(self, node: NodePlan, value: Any, url: str) -> Any:
        if isinstance(value, list):
            return [self._nested(node.children[0] if node.is_list else node, each, url) for each in value]
        if not isinstance(value, dict):
            return value
        fields = self._with_instances(node, value, url)
        if node not in self._classes:
            return fields
        names = self._names(node, fields, url, "so it stays a dict")
        is_whole = all(names.get(key) == key for key in fields)
        return self._instance(node, fields, names, url) if is_whole else fields

    def _names(self, node: NodePlan, fields: Item, url: str, outcome: str) -> dict[str, str]:
        """Returns the class's name for each field that it has, and warns of the others."""
        names = {key: name for key in fields if (name := _field_name(self._classes[node], key))}
        for key in fields:
            if key not in names and not key.startswith("_") and (node, key) not in self._warned:
                self._warned.add((node, key))
                message = f"{self._classes[node].__name__} has no field {_identifier(key)}, {outcome}. Add the field."
                self._tally.add(Row(b"", RowKind.WARNING, node.id, [url, message, Code.FIELD_NOT_DECLARED]))
        return names

    def _instance(self, node: NodePlan, fields: Item, names: Mapping[str, str], url: str) -> Any:
        """Returns the instance or, if the class refuses the values, the fields with an error."""
        item_class = self._classes[node]
        try:
            return item_class(**{name: fields[key] for key, name in names.items()})
        except Exception as error:
            reason = f"{item_class.__name__} refused these values, so they stay a dict: {error}"
        self._tally.add(Row(b"", RowKind.ERROR, node.id, [url, reason, Code.ITEM_CLASS_FAILED]))
        fields["_errors"] = [*fields.get("_errors", ()), error_entry(node, url, reason)]
        return fields


@cache
def _field_name(item_class: type, key: str) -> str | None:
    declared = ItemAdapter.get_field_names_from_class(item_class)
    spellings = (key, _identifier(key), _identifier(key).lower())
    return key if declared is None else next((name for name in spellings if name in declared), None)


def _identifier(key: str) -> str:
    return re.sub(r"\W", "_", key)
