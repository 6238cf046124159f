"""Writes a rule from pages of one kind, with no examples."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wiccap_scrapy.api.arguments import settings_of
from wiccap_scrapy.api.calling import call_tool, rule_of
from wiccap_scrapy.api.drafts import Draft, loadable, with_start
from wiccap_scrapy.api.fetching import Fetching, suggest_render, suggest_render_for_more
from wiccap_scrapy.api.outcomes import AuthoringError, Listener
from wiccap_scrapy.api.pages import AnyPage, Source, several, source_of
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.infer import infer as roadrunner
from wiccap_scrapy.infer.known_names import Named, names_in_data, names_on_page
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.model import Rule

_MAX_PAGES = 200
_READERS: dict[str, Callable[[bytes], Any]] = {
    ".json": json.loads,
    ".jsonl": lambda content: [json.loads(line) for line in content.splitlines() if line.strip()],
}


def infer(
    pages: AnyPage | Iterable[AnyPage],
    *,
    all: bool = False,
    names: AnyPage | Iterable[AnyPage] = (),
    render: bool = False,
    url: str | None = None,
    name: str = "Site",
    settings: Mapping[str, Any] | None = None,
) -> Rule:
    """Returns a rule for the main data of three to six pages of one kind, or of one page with a list.

    A page is HTML, a Path, a URL or a Scrapy response. `all` also takes the other lists and fields. `names` has pages,
    or the Paths of .json or .jsonl files, in which the same values have names. `render` looks at the pages in a
    browser, and `url` says where the first page is from, if it is given as HTML.

    Doubts come as RuleWarnings. Raises AuthoringError if the pages hold no data, and FetchError or BadUsage.
    """
    own, others = several(pages), several(names)
    check_page_count(len(own))
    sources = [source_of(each, number, url if number == 1 else None) for number, each in enumerate(own + others, 1)]
    fetching = Fetching(settings_of(settings), render)
    work = partial(_rule, sources[: len(own)], sources[len(own) :], all, fetching, name)
    return call_tool(work, bool(fetching.urls(sources)))


def _rule(
    sources: Sequence[Source], names: Sequence[Source], everything: bool, fetching: Fetching, name: str, tell: Listener
) -> Rule:
    return rule_of(infer_draft(sources, names, everything, fetching, name, None, tell), tell)


def check_page_count(count: int) -> None:
    if not count:
        raise BadUsage("There are no pages. Give three to six of one kind, or one with a list.")
    if count > _MAX_PAGES:
        raise BadUsage(f"{count} pages are more than the limit of {_MAX_PAGES}. Three to six varied ones are enough.")


def infer_draft(
    sources: Sequence[Source],
    names: Sequence[Source],
    everything: bool,
    fetching: Fetching,
    name: str,
    output: Path | None,
    tell: Listener,
    on_grammar: Callable[[str], None] | None = None,
) -> Draft:
    """Infers a rule that is to be kept at `output`. `on_grammar` gets the pages' grammar, even if they hold no data."""
    data_files = [each for each in names if isinstance(each, Path) and each.suffix.lower() in _READERS]
    name_pages = [each for each in names if each not in data_files]
    named = [(path.name, _names_in_file(path)) for path in data_files]

    def work(read: list[Page], site: PageSource) -> tuple[list[Page], roadrunner.Inferred, DirectRule | None]:
        own, others = read[: len(sources)], read[len(sources) :]
        for source, other in zip(name_pages, others, strict=True):
            named.append((source.name if isinstance(source, Path) else other.url, names_on_page(other)))
        live = site if isinstance(sources[0], str) else None
        inferred = roadrunner.infer(own, name, named, everything=everything, source=live)
        inferred = replace(inferred, rule=with_start(inferred.rule, sources[0], output))
        if isinstance(site, RenderedSite) and inferred.rule.root.children:
            return own, inferred, direct_rule(inferred.rule, site, may_drop=True, on_progress=tell)
        if not fetching.render:
            suggest_render(own, tell, inferred.rule)
            suggest_render_for_more(own[0], tell, inferred.rule)
        return own, inferred, None

    try:
        pages, inferred, direct = fetching.with_pages([*sources, *name_pages], work, tell)
        if on_grammar:
            on_grammar(roadrunner.grammar_of(pages))
    except PageError as error:
        raise AuthoringError(f"{error} A rule can be inferred only from HTML or XML pages.") from None
    if not inferred.rule.root.children:
        raise AuthoringError(
            "No data was found. Give pages of one kind that differ in their content, or one with a list."
        )
    refusal = "The rule that was inferred does not load, so it was not written. Try other pages."
    rule = loadable(direct.rule if direct else inferred.rule, output, refusal)
    return Draft(rule, inferred.warnings, pages, inferred.confidences, direct)


def _names_in_file(path: Path) -> Named:
    try:
        return names_in_data(_READERS[path.suffix.lower()](path.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        message = f"Can't read names from {path}: {error}. Give the JSON or JSON Lines output of a crawl."
        raise BadUsage(message) from None
