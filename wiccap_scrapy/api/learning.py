"""Writes a rule from example values."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wiccap_scrapy.api.arguments import settings_of
from wiccap_scrapy.api.calling import call_tool, rule_of
from wiccap_scrapy.api.drafts import Draft, loadable, with_start
from wiccap_scrapy.api.examples import Example, checked_examples, read_examples
from wiccap_scrapy.api.fetching import RENDER_NEEDS_URL, Fetching, suggest_render, suggest_render_for_more
from wiccap_scrapy.api.outcomes import AuthoringError, Listener
from wiccap_scrapy.api.pages import AnyPage, address_of, source_of
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.learn import learn as induction
from wiccap_scrapy.learn.learn import Learned, LearnError, PageExample, Values, is_one_of_a_list
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.rule.model import Rule


def learn(
    page: AnyPage | None = None,
    values: Mapping[str, Any] | None = None,
    *,
    records: Sequence[Mapping[str, Any]] | None = None,
    examples: Sequence[Mapping[str, Any]] | str | os.PathLike[str] | None = None,
    as_list: bool | None = None,
    follow: bool = False,
    render: bool = False,
    url: str | None = None,
    name: str = "Site",
    settings: Mapping[str, Any] | None = None,
) -> Rule:
    """Returns a rule that gives `values` on `page`, which is HTML, a Path, a URL or a Scrapy response.

    `as_list` says whether the values are one Record of a list or facts of the page; None leaves that to be found out.
    `records` has Records of a list, beside the facts in `values`. `examples` has several pages, each as a dict with
    "page" and "values" or "records", or names such a JSON file. `follow` seeks the values that the list lacks behind
    its links, `render` looks at the page in a browser, and `url` says where given HTML is from.

    Doubts come as RuleWarnings. Raises AuthoringError if a field is not found, and FetchError or BadUsage.
    """
    if examples is None:
        if page is None or not (values or records):
            raise BadUsage('Give a page and its values, as in: learn(html, values={"title": "Emma"}).')
        entry = {"page": page, "values": values, "records": records}
        given = checked_examples([entry], "The call", partial(source_of, url=url), is_numbered=False)
    elif any(each is not None for each in (page, values, records, as_list, url)):
        raise BadUsage("With examples, the pages and their values go there. Leave out the other ways to give them.")
    elif isinstance(examples, str | os.PathLike):
        given = read_examples(Path(examples))
    else:
        given = checked_examples(examples, "examples", source_of)
    fetching = Fetching(settings_of(settings), render, follow)
    kind = as_list if examples is None and not records else False
    return call_tool(partial(_rule, given, kind, fetching, name), bool(fetching.urls([each.source for each in given])))


def _rule(examples: Sequence[Example], as_list: bool | None, fetching: Fetching, name: str, tell: Listener) -> Rule:
    draft, learned = learn_draft(examples, as_list, fetching, name, None, tell)
    rule = rule_of(draft, tell)
    if learned.left_out:
        raise AuthoringError("\n".join([f"The rule lacks {', '.join(learned.left_out)}.", *learned.warnings]), rule)
    return rule


def learn_draft(
    examples: Sequence[Example],
    as_list: bool | None,
    fetching: Fetching,
    name: str,
    output: Path | None,
    tell: Listener,
) -> tuple[Draft, Learned]:
    """Learns a rule that is to be kept at `output`. Unless `as_list` is False, one page's values may be Records."""
    _check(examples, as_list, fetching)
    start = max(examples, key=lambda example: (bool(example.records), bool(example.values)))

    def work(pages: list[Page], site: PageSource) -> tuple[Learned, list[Page], DirectRule | None]:
        teach = partial(induction.learn, name=name, source=site, follow=fetching.follow, on_progress=tell)
        given = [PageExample(read, each.values, each.records) for read, each in zip(pages, examples, strict=True)]
        try:
            if as_list is False:
                learned = teach(given)
            else:
                learned = _learn_loose(pages[0], start.values, fetching.follow or as_list, teach, tell)
        except LearnError:
            if not fetching.render:
                suggest_render(pages, tell)
            raise
        learned = replace(learned, rule=with_start(learned.rule, start.source, output))
        if isinstance(site, RenderedSite):
            return learned, pages, direct_rule(learned.rule, site, on_progress=tell)
        if learned.left_out:
            suggest_render(pages, tell)
        suggest_render_for_more(pages[0], tell, learned.rule)
        return learned, pages, None

    try:
        learned, pages, direct = fetching.with_pages([example.source for example in examples], work, tell)
    except (LearnError, PageError) as error:
        raise AuthoringError(str(error)) from None
    refusal = "The rule that was learned does not load, so it was not written. Try other examples."
    rule = loadable(direct.rule if direct else learned.rule, output, refusal)
    return Draft(rule, learned.warnings, pages, learned.confidences, direct), learned


def _check(examples: Sequence[Example], as_list: bool | None, fetching: Fetching) -> None:
    sources = [example.source for example in examples]
    if fetching.follow and as_list is False and not any(example.records for example in examples):
        raise BadUsage(
            '--follow needs a Record of a list. Leave out --single, or give a page "records" in the examples.'
        )
    if fetching.follow and any(isinstance(source, Page) and not address_of(source) for source in sources):
        raise BadUsage("The links of HTML with no address can't be followed. Give the page's URL, or add url=.")
    if fetching.render and not all(isinstance(source, str) for source in sources):
        raise BadUsage(RENDER_NEEDS_URL)


def _learn_loose(
    page: Page, values: Values, is_list: bool | None, teach: Callable[[list[PageExample]], Learned], tell: Listener
) -> Learned:
    """Learns from values that may be Records of a list, or facts of the page."""
    counts = {1 if isinstance(given, str) else len(given) for given in values.values()}
    if len(counts) == 1 and counts != {1}:
        rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        # One name given twice is a list of values, unless Records are asked for.
        if is_list or (len(values) > 1 and is_one_of_a_list(page, rows[0])):
            with suppress(LearnError):
                return teach([PageExample(page, records=rows)])
    if is_list is None and is_one_of_a_list(page, values):
        tell("The values were taken as one Record of a list. For facts of the page, add --single.")
        is_list = True
    return teach([PageExample(page, records=[values]) if is_list else PageExample(page, values)])
