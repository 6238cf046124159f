"""Tells the arguments that came after the first release from a user's own of the same names.

A subclass could always have an attribute such as `db`, with `-a db=` to set it, and a feed's name could hold `%(db)s`.
Those keep their meaning, whatever their values look like. A subclass asks for ours with `wdm_db`.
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
    given: dict[str, Any] = {}
    params = {param.name for param in rule.params}
    for name in PREFIXED_ARGUMENTS:
        prefixed = f"wdm_{name}"
        owner = _owner(name, spider_class, feeds)
        value = arguments.get(name, getattr(spider_class, name, None) if owner else None)
        if name in params:
            given[name] = None
        elif value is not None and not owner:
            given[name] = value
        elif hasattr(spider_class, prefixed):
            given[name] = arguments.get(prefixed, getattr(spider_class, prefixed))
        else:
            given[name] = None
            if _looks_like_ours(name, value, rule):
                logger.warning(
                    f"{name} belongs to {owner}, so the run takes no notice of it. If it is meant for the run, set "
                    f"{prefixed} on a subclass instead. If it is not, {prefixed} = None ends this warning."
                )
    return given


def is_declared(spider_class: type, name: str) -> bool:
    return hasattr(spider_class, name) and not callable(getattr(spider_class, name))


def _owner(name: str, spider_class: type, feeds: list[str]) -> str | None:
    if is_declared(spider_class, name):
        return f"the class {spider_class.__name__}"
    return "the name of a feed" if any(f"%({name})" in uri for uri in feeds) else None


def _looks_like_ours(name: str, value: Any, rule: Rule) -> bool:
    if name == "db":
        return is_database_address(value)
    if name == "incremental":
        return str(value).lower() in ("true", "1")
    return isinstance(value, str) and any(node.name == value.rpartition("/")[2] for node in rule.root.walk())
