"""Crawls a site for a program, and gives it the data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wiccap_scrapy.api.arguments import settings_of, spider_arguments
from wiccap_scrapy.api.outcomes import ProblemLine, lines_of
from wiccap_scrapy.api.rules import AnyRule, rule_or_name, warnings_of
from wiccap_scrapy.crawl.live.child import call_in_child
from wiccap_scrapy.engine.checks import PREFIXED_ARGUMENTS, SPIDER_ARGUMENTS

if TYPE_CHECKING:
    from wiccap_scrapy.crawl.spider import WdmSpider


@dataclass(frozen=True)
class CrawlResult:
    """What a crawl gave, and what went wrong on the way. Unless it is `ok`, data is missing or in doubt."""

    ok: bool  # The command would have exited with 0.
    problems: tuple[ProblemLine, ...]  # Why the run failed, and then its errors.
    warnings: tuple[ProblemLine, ...]
    tree: dict[str, Any] = field(repr=False)
    stats: dict[str, Any] = field(repr=False)
    files: tuple[Path, ...] = field(repr=False)  # The local files that hold this run's data.
    items: list[Any] = field(repr=False, default_factory=list)  # As they left the pipelines.


def crawl(
    rule: "AnyRule | type[WdmSpider]",
    settings: Mapping[str, Any] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> CrawlResult:
    """Crawls with a Rule, a rule's file or a subclass of WdmSpider, and returns when the crawl has ended.

    `settings` are Scrapy's, on top of those of the project round the working folder. The further arguments are the
    spider's, such as `rows` or `start_urls`, and the rule's Params, which may also go in `params`.

    Scrapy runs in a child process, so this can be called again, from any thread, and in a notebook. It writes no file
    that the call does not ask for. Raises RuleError or BadUsage if the crawl can't start; one that starts and goes
    wrong gives a result that is not `ok`.
    """
    spider = rule if isinstance(rule, type) else None
    own = set(dir(spider)) - set(SPIDER_ARGUMENTS).difference(PREFIXED_ARGUMENTS) if spider else ()
    given = spider_arguments({**arguments, **(params or {})}, own)
    if not isinstance(rule, type):
        given["rule"] = rule_or_name(rule)
    items: list[Any] = []
    result = call_in_child(partial(_crawl, spider, given, settings_of(settings)), items.append)
    result.items.extend(items)
    return result


def _crawl(
    spider: "type[WdmSpider] | None",
    arguments: Mapping[str, Any],
    settings: Mapping[str, Any],
    on_item: Callable[[Any], None],
) -> CrawlResult:
    from wiccap_scrapy.crawl.live.whole_run import run_whole  # Only the child needs Scrapy.

    ended = run_whole(spider, arguments, settings, on_item)
    return CrawlResult(
        ended.stats.get("wdm/exit_code") == 0,
        lines_of(ended.problems),
        lines_of([*warnings_of(ended.plan), *ended.warnings]),
        ended.tree,
        ended.stats,
        ended.files,
    )
