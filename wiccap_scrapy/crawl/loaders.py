"""Puts a user's ItemLoader on a Record, as WDM_LOADERS asks."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import scrapy
from itemadapter import ItemAdapter
from itemloaders import ItemLoader
from itemloaders.processors import Identity
from scrapy.utils.misc import load_object

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.output.branch import Item
from wiccap_scrapy.output.builder import Loader
from wiccap_scrapy.rule.errors import suggest


def compile_loaders(plan: Plan, setting: Mapping[str, Any]) -> dict[int, Loader]:
    """Returns the loaders by node. A key names Records by the end of their path, and may be for another rule."""
    records = [node for node in plan.nodes if node.is_record]
    loaders: dict[int, Loader] = {}
    for name, reference in sorted(setting.items(), key=lambda entry: len(entry[0])):
        try:
            loader_class = load_object(reference)
        except (ImportError, NameError, ValueError, TypeError) as error:
            raise BadUsage(f"WDM_LOADERS: can't load {reference!r} ({error}). Give a class's import path.") from None
        if not (isinstance(loader_class, type) and issubclass(loader_class, ItemLoader)):
            raise BadUsage(f"WDM_LOADERS: {reference!r} is not a subclass of ItemLoader.")
        named = [record for record in records if f"/{record.path}".endswith(f"/{name}")]
        if not named and name.startswith(f"{plan.root.name}/"):
            raise BadUsage(f"WDM_LOADERS: {name} is not a Record. {suggest(name, (node.path for node in records))}")
        loaders |= {record.id: partial(_load, loader_class, record) for record in named}
    return loaders


def _load(loader_class: type[ItemLoader], node: NodePlan, record: Item, url: str) -> Item:
    # Scrapy's loader starts from an item class with no fields, which would refuse every value.
    loader = loader_class(item={} if loader_class.default_item_class is scrapy.Item else None, url=url)
    declared = ItemAdapter.get_field_names_from_class(type(loader.item))
    items = [child for child in node.children if child.is_item and (declared is None or child.name in declared)]
    for item in items:
        loader.add_value(item.name, record[item.name])
    # A field that the loader left unset must not blank what is nested in the Record.
    loaded = ItemAdapter(loader.load_item()).asdict()
    loaded = {name: value for name, value in loaded.items() if value is not None or name not in record}
    for item in items:
        was_list = isinstance(record[item.name], list)
        value = loaded.get(item.name, [] if was_list else None)
        # With no output processor of the user's, a value keeps the shape that the rule gives it.
        is_collected = isinstance(loader.get_output_processor(item.name), Identity)
        if is_collected and isinstance(value, list) and not was_list and len(value) <= 1:
            value = value[0] if value else None
        loaded[item.name] = value
    return record | loaded
