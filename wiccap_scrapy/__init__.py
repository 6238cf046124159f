"""Turn a website into structured data with one XML rule. What `__all__` names is the public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wiccap_scrapy.api import Extraction, dump_rule, extract, load_rule, parse_rule
    from wiccap_scrapy.crawl.defaults import Addon
    from wiccap_scrapy.crawl.middlewares.cache import RevalidatingPolicy
    from wiccap_scrapy.crawl.spider import WdmSpider
    from wiccap_scrapy.rule.errors import RuleError
    from wiccap_scrapy.rule.model import Rule

__all__ = [
    "Addon",
    "Extraction",
    "RevalidatingPolicy",
    "Rule",
    "RuleError",
    "WdmSpider",
    "dump_rule",
    "extract",
    "load_rule",
    "parse_rule",
]

_HOMES = {
    "Addon": "crawl.defaults",
    "RevalidatingPolicy": "crawl.middlewares.cache",
    "WdmSpider": "crawl.spider",
    "Rule": "rule.model",
    "RuleError": "rule.errors",
}


def __getattr__(name: str) -> Any:
    # On demand, because importing Scrapy takes longer than most commands do.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
    return found
