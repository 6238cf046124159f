"""Tells the arguments that came after the first release from a user's own of the same names.

A subclass could always have an attribute such as `db`, with `-a db=` to set it. That stays its own, whatever its value
looks like, and it asks for ours with `wdm_db`.
"""

import logging
from collections.abc import Mapping
from typing import Any

from wiccap_scrapy.crawl.database.address import is_database_address
from wiccap_scrapy.engine.checks import PREFIXED_ARGUMENTS
from wiccap_scrapy.rule.model import Rule

logger = logging.getLogger("wdm")


def prefixed_arguments(
    spider_class: type, rule: Rule, arguments: Mapping[str, Any], feeds: list[str]
) -> dict[str, Any]:
    """Returns the values of `rows`, `db` and `incremental` that are meant for us, and None for the others."""
    params = {param.name for param in rule.params}
    return {
        name: None if name in params else _value(name, spider_class, rule, arguments, feeds)
        for name in PREFIXED_ARGUMENTS
    }


def is_declared(spider_class: type, name: str) -> bool:
    return hasattr(spider_class, name) and not callable(getattr(spider_class, name))


def _value(name: str, spider_class: type, rule: Rule, arguments: Mapping[str, Any], feeds: list[str]) -> Any:
    prefixed, is_own = f"wdm_{name}", is_declared(spider_class, name)
    value = arguments.get(name, getattr(spider_class, name) if is_own else None)
    looks_like_ours = _looks_like_ours(name, value, rule)
    only_names_a_feed = not looks_like_ours and any(f"%({name})" in uri for uri in feeds)
    if value is not None and not (is_own or only_names_a_feed):
        return value
    if hasattr(spider_class, prefixed):
        return arguments.get(prefixed, getattr(spider_class, prefixed))
    if looks_like_ours:
        logger.warning(
            f"{name} belongs to the class {spider_class.__name__}, so the run takes no notice of it. If it is meant "
            f"for the run, call it {prefixed}. If it is not, {prefixed} = None ends this warning."
        )
    return None


def _looks_like_ours(name: str, value: Any, rule: Rule) -> bool:
    if name == "db":
        return is_database_address(value)
    if name == "incremental":
        return str(value).lower() in ("true", "1")
    return isinstance(value, str) and any(node.name == value.rpartition("/")[2] for node in rule.root.walk())
