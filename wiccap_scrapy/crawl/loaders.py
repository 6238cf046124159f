"""Puts a user's ItemLoader on a Record, as WDM_LOADERS asks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import scrapy
from itemadapter import ItemAdapter
from itemloaders import ItemLoader
from itemloaders.processors import Identity

from wiccap_scrapy.crawl.by_node import classes_by_node
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.output.builder import Loader


class _Field(NamedTuple):
    """Where the value of one of a loader's fields stands."""

    holder: Item
    key: str


def compile_loaders(plan: Plan, setting: Mapping[str, Any]) -> dict[int, Loader]:
    """Returns the loaders by the id of their Record."""
    records = [node for node in plan.nodes if node.is_record]
    fits = lambda found: issubclass(found, ItemLoader)  # noqa: E731
    classes = classes_by_node("WDM_LOADERS", setting, records, fits, "a subclass of ItemLoader")
    return {record.id: partial(_load, loader_class, record) for record, loader_class in classes.items()}


def _load(loader_class: type[ItemLoader], node: NodePlan, record: Item, url: str) -> Item:
    # Scrapy's loader starts from an item class with no fields, which would refuse every value.
    loader = loader_class(item={} if loader_class.default_item_class is scrapy.Item else None, url=url)
    record = dict(record)  # If the loader fails, the caller keeps the rule's values.
    fields = _fields(loader, node, record)
    for name, (holder, key) in fields.items():
        loader.add_value(name, holder[key])
    loaded = ItemAdapter(loader.load_item()).asdict()
    for name, (holder, key) in fields.items():
        holder[key] = _shaped(loader, name, holder[key], loaded.pop(name, None))
    # A field that the loader left unset must not blank what is nested in the Record.
    return record | {name: value for name, value in loaded.items() if value is not None or name not in record}


def _fields(loader: ItemLoader, node: NodePlan, record: Item) -> dict[str, _Field]:
    """Returns the Record's own Items, and those of its Sections for which the loader has a processor."""
    declared = ItemAdapter.get_field_names_from_class(type(loader.item))
    own = (child.name for child in node.children if child.is_item and child.name in record)
    fields = {name: _Field(record, name) for name in own if declared is None or name in declared}
    for path, field in _in_sections(node, record, ""):
        names = (name for name in (path, field.key) if name not in fields and name not in record)
        if name := next((name for name in names if _has_processor(loader, name, declared)), None):
            fields[name] = field
    return fields


def _in_sections(node: NodePlan, holder: Item, prefix: str) -> Iterator[tuple[str, _Field]]:
    """Yields the Items of an object's Sections, as in "details_price". It puts a copy in each Section's place."""
    for child in node.children:
        if not child.is_item and isinstance(holder.get(child.name), dict):
            section = holder[child.name] = dict(holder[child.name])
            for item in child.children:
                if item.is_item and item.name in section:
                    yield f"{prefix}{child.name}_{item.name}", _Field(section, item.name)
            yield from _in_sections(child, section, f"{prefix}{child.name}_")


def _has_processor(loader: ItemLoader, name: str, declared: list[str] | None) -> bool:
    if declared is not None and name not in declared:
        return False
    meta = ItemAdapter(loader.item).get_field_meta(name)
    return any(hasattr(loader, name + end) for end in ("_in", "_out")) or any(
        each in meta for each in ("input_processor", "output_processor")
    )


def _shaped(loader: ItemLoader, name: str, given: Any, value: Any) -> Any:
    """Returns a loaded value. With no output processor of the user's, it keeps the shape that the rule gives it."""
    if isinstance(loader.get_output_processor(name), Identity):
        if isinstance(given, list):
            return [] if value is None else value
        return (value[0] if value else None) if isinstance(value, list) and len(value) <= 1 else value
    if isinstance(given, list) and not loader.get_collected_values(name):
        with suppress(ValueError):  # A loader never shows it an empty list, so it may not be written for one.
            return loader.get_output_value(name)
        return []
    return value
