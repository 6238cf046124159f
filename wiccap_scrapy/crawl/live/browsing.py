"""A fetcher with a browser, for the tools that look at pages as their scripts leave them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from wiccap_scrapy.crawl.live.fetcher import MovingBoundary, with_fetcher
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.fetch.source import BrowserSource
from wiccap_scrapy.rule.model import Link, Node, Rule

T = TypeVar("T")


def with_browser(urls: Sequence[str], work: Callable[[BrowserSource], T], settings: Mapping[str, Any]) -> T:
    """Does as `with_fetcher` does, for the sites of these URLs and any host that `work` allows."""
    rule = Rule(Node("Wiccap", "Pages", (Link(url="", render=True),)), hosts=tuple(urls))
    plan = compile_rule(rule, start_url=urls[0])
    boundary = MovingBoundary(plan.boundary.hosts, advice="Give that URL instead.")
    # A replay must be answered by the site, as an answer from the cache would pass with any headers.
    return with_fetcher(replace(plan, boundary=boundary), work, {**settings, "HTTPCACHE_ENABLED": False})
