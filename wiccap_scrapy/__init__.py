"""Turn a website into structured data with one XML rule. What `__all__` names is the public Python API."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wiccap_scrapy.api.crawling import CrawlResult, crawl
    from wiccap_scrapy.api.discovering import discover
    from wiccap_scrapy.api.extraction import Extraction, extract
    from wiccap_scrapy.api.inferring import infer
    from wiccap_scrapy.api.learning import learn
    from wiccap_scrapy.api.outcomes import AuthoringError, FetchError, ProblemLine, RuleWarning
    from wiccap_scrapy.api.repairing import Proposal, repair
    from wiccap_scrapy.api.rules import dump_rule, load_rule, parse_rule
    from wiccap_scrapy.crawl.defaults import Addon
    from wiccap_scrapy.crawl.middlewares.cache import RevalidatingPolicy
    from wiccap_scrapy.crawl.spider import WdmSpider
    from wiccap_scrapy.errors import BadUsage, WiccapError
    from wiccap_scrapy.problems import Code
    from wiccap_scrapy.rule.errors import RuleError
    from wiccap_scrapy.rule.model import Rule

__all__ = [
    "Addon",
    "AuthoringError",
    "BadUsage",
    "Code",
    "CrawlResult",
    "Extraction",
    "FetchError",
    "ProblemLine",
    "Proposal",
    "RevalidatingPolicy",
    "Rule",
    "RuleError",
    "RuleWarning",
    "WdmSpider",
    "WiccapError",
    "crawl",
    "discover",
    "dump_rule",
    "extract",
    "infer",
    "learn",
    "load_rule",
    "parse_rule",
    "repair",
]

_HOMES = {
    "api.crawling": ("CrawlResult", "crawl"),
    "api.discovering": ("discover",),
    "api.extraction": ("Extraction", "extract"),
    "api.inferring": ("infer",),
    "api.learning": ("learn",),
    "api.outcomes": ("AuthoringError", "FetchError", "ProblemLine", "RuleWarning"),
    "api.repairing": ("Proposal", "repair"),
    "api.rules": ("dump_rule", "load_rule", "parse_rule"),
    "crawl.defaults": ("Addon",),
    "crawl.middlewares.cache": ("RevalidatingPolicy",),
    "crawl.spider": ("WdmSpider",),
    "errors": ("BadUsage", "WiccapError"),
    "problems": ("Code",),
    "rule.errors": ("RuleError",),
    "rule.model": ("Rule",),
}
_ALSO_PACKAGES = ("crawl", "discover", "infer", "learn", "repair")


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a subpackage binds it here, where it would hide the function of the same name.
        if not (name in _ALSO_PACKAGES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        # On demand, because importing Scrapy takes longer than most commands do.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next(home for home, names in _HOMES.items() if name in names)
        found = globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
        if name in _ALSO_PACKAGES:
            # The function shares the subpackage's attributes, so wiccap_scrapy.crawl.spider is still that module.
            found.__dict__ = vars(import_module(f"{__name__}.{name}"))
        return found

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__})


sys.modules[__name__].__class__ = _Package
