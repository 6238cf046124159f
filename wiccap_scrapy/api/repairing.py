"""Proposes a mended rule after a redesign."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wiccap_scrapy.api.arguments import settings_of, spider_arguments
from wiccap_scrapy.api.calling import call_tool
from wiccap_scrapy.api.drafts import as_written
from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.outcomes import Listener
from wiccap_scrapy.api.pages import AnyPage, Source, several, source_of
from wiccap_scrapy.api.rules import AnyRule, check_arguments, named_rule
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.repair.findings import Repair, Verdict, gravest
from wiccap_scrapy.repair.pages import kept_samples, repair_from_pages, repair_from_samples
from wiccap_scrapy.repair.report import describe, explain, page_notes
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.text.editing import edited_text


@dataclass(frozen=True)
class Proposal:
    """A mended rule, with the verdict on each node and the reasons for it, both by the node's path."""

    rule: Rule = field(repr=False)
    verdicts: dict[str, Verdict]
    reasons: dict[str, str] = field(repr=False)
    ok: bool  # No node is gone or unsure.
    report: str = field(repr=False)  # As the command prints it.
    xml: str = field(repr=False)  # The original's text, with only the mended places changed.


def repair(
    rule: AnyRule,
    old: AnyPage | Iterable[AnyPage] = (),
    new: AnyPage | Iterable[AnyPage] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> Proposal:
    """Finds each broken node again, and changes no file. `old` has pages on which the rule worked, `new` the same now.

    A page is HTML, a Path, a URL or a Scrapy response. With no pages, those that the last good run kept are fetched
    afresh. `params` and the further arguments are those of that run. Raises RuleError, FetchError or BadUsage.
    """
    original, given = named_rule(rule), spider_arguments({**arguments, **(params or {})})
    check_arguments(original, given)
    if isinstance(given.get("start_urls"), list):
        raise BadUsage("A run's kept pages are found by the name of its start_urls file. Give that, or old and new.")
    before, after = ([source_of(page, n) for n, page in enumerate(several(side), 1)] for side in (old, new))
    fetching = Fetching(settings_of(settings))
    work = partial(_proposal, original, given, before, after, fetching)
    return call_tool(work, not (before or after) or bool(fetching.urls([*before, *after])))


def _proposal(
    rule: Rule,
    arguments: Mapping[str, str],
    old: Sequence[Source],
    new: Sequence[Source],
    fetching: Fetching,
    tell: Listener,
) -> Proposal:
    found = find_repair(rule, arguments, old, new, fetching, tell)
    for url, note in zip(found.left_out, page_notes(found), strict=True):
        tell(Problem(Code.UNEXPECTED_PAGE, note, url=url))
    paths = dict.fromkeys(finding.path for finding in found.findings)
    results = {path: gravest([each.result for each in found.findings if each.path == path]) for path in paths}
    return Proposal(
        as_written(found.rule(), rule.path),
        {path: result.verdict for path, result in results.items()},
        {path: explain(result) for path, result in results.items() if result.reasons},
        found.is_whole,
        describe(found),
        edited_text(rule, found.rule()),
    )


def find_repair(
    rule: Rule,
    arguments: Mapping[str, str],
    old: Sequence[Source],
    new: Sequence[Source],
    fetching: Fetching,
    tell: Listener,
) -> Repair:
    """Repairs a rule from pairs of pages or, with none, from its kept samples and the live site."""
    check_pairs(old, new)
    if not old:
        return _from_state(rule, arguments, fetching.settings)
    pages = fetching.pages([*old, *new], tell)
    return repair_from_pages(rule, arguments, list(zip(pages[: len(old)], pages[len(old) :], strict=True)))


def check_pairs(old: Sequence[object], new: Sequence[object]) -> None:
    if len(old) != len(new):
        raise BadUsage(
            f"--old has {len(old)} pages and --new has {len(new)}. They are paired in order, so give as many of each."
        )


def _from_state(rule: Rule, arguments: Mapping[str, str], settings: Mapping[str, Any]) -> Repair:
    from wiccap_scrapy.crawl.live.fetcher import with_fetcher  # Scrapy is slow to import.
    from wiccap_scrapy.crawl.starts import StartList, compile_for_starts

    samples = kept_samples(rule, arguments, settings)
    is_listed = "start_urls" in arguments.keys() - {param.name for param in rule.params}
    starts = StartList.of(arguments["start_urls"], "") if is_listed else None
    plan = compile_for_starts(rule, arguments, {"start_url": arguments.get("start_url")}, starts, samples.stand_ins)
    return with_fetcher(plan, lambda fetcher: repair_from_samples(plan, samples, fetcher), settings)
