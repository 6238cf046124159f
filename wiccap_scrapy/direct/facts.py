"""Finds the facts of a rendered page on the plain page, or in the answer to one of its requests."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from wiccap_scrapy.analysis.item_ranking import Sample
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.direct.access import Access, Key, lasting_keys, least_access, passing_names
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.direct.requests import endpoint, spelled
from wiccap_scrapy.direct.rows import Row, as_shown, gives, relocated, row_of, texts_of
from wiccap_scrapy.direct.trial import NeedsBrowser, Visit, read_on, replay
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.fetch.source import Exchange
from wiccap_scrapy.learn.items import page_item
from wiccap_scrapy.learn.json_fields import learn_json_fact
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByPath, ByRegex, Link, Node, Rule

# Where a page's address names the thing that it shows: its last part, a parameter, or a number in it.
_NAMING_PARTS = (r"/([^/?#]+)/?(?:[?#]|$)", r"=([^&#]+)", r"(\d+)\D*$", r"/(\d+)(?![.\d])", r"/([^/?#]+)/[^/?#]+/?$")
_END_OF_ROUTE = r"#.*/([^/?#]+)"


class ApiFacts(NamedTuple):
    """Facts that an API gives, for the page that a link leads to."""

    link: Link  # It takes the place of the link to the page.
    needs_page: bool
    nodes: list[Node]
    keys: Sequence[Key]


def facts_on(pages: Sequence[Page], nodes: Sequence[Node], visits: Sequence[Visit]) -> list[Node] | None:
    """Returns nodes that give on these pages what `nodes` gave on the rendered ones, if all can be located."""
    located = []
    for node in nodes:
        shown = [_row(visit.page, node) for visit in visits]
        right = (each for each in _locations(node, pages, shown) if all(map(gives, _rows(pages, each), shown)))
        if (found := next(right, None)) is None:
            return None
        located.append(found)
    return located


def facts_from_api(link: Link, nodes: Sequence[Node], visits: Sequence[Visit], site: RenderedSite) -> ApiFacts:
    """Returns how the API behind the pages gives their facts. Raises NeedsBrowser if none does."""
    refusal = "No answer to the page's own requests holds all the values that it shows."
    for series, regex in _like_requests(link, visits, site):
        if located := facts_on([each.answer for each in series], nodes, visits):
            try:
                return _ask_directly(link, regex, located, series[0], visits[0], site)
            except NeedsBrowser as error:
                refusal = f"The values come from {endpoint(series[0].request)} , but {error}"
    raise NeedsBrowser(refusal)


def _ask_directly(
    link: Link, regex: str | None, nodes: list[Node], seed: Exchange, visit: Visit, site: RenderedSite
) -> ApiFacts:
    site.source.allow(host_of(seed.request.url) or "")
    received = [_row(seed.answer, node) for node in nodes]

    def failure(access: Access) -> str | None:
        page = (Link(url=literal(visit.fetch.url)),) if access.needs_page else ()
        root = Node("Wiccap", "Replay", (*page, access.link(spelled(seed.request))), tuple(map(as_shown, nodes)))
        trial = replay(Rule(root), site)
        if trial.errors:
            return trial.errors[0]
        return None if all(gives(row_of(trial.tree), row) for row in received) else "It gives other values."

    passing = passing_names(seed.request, site.visit_afresh(visit.fetch))
    access = least_access(seed.request, passing, failure)
    direct = access.link(_template(seed, visit, regex))
    if regex:
        if access.needs_page:
            raise NeedsBrowser("it answers only after the page itself has been fetched.")
        *way, last = link.locators
        if isinstance(last, ByPath) and not last.attr:
            last = replace(last, attr="href")
        direct = replace(direct, locators=(*way, last, ByRegex(regex)))
    return ApiFacts(direct, access.needs_page, nodes, lasting_keys([direct], passing))


def _like_requests(
    link: Link, visits: Sequence[Visit], site: RenderedSite
) -> Iterator[tuple[list[Exchange], str | None]]:
    """Yields an exchange of each page, where they differ just as the pages' addresses do, and the regex for that."""
    first, *others = (site.snapshots[visit.fetch.url].exchanges for visit in visits)
    for seed in first:
        if link.type == "Static":
            yield [seed, *(seed for _ in others)], None
            continue
        for regex in (_END_OF_ROUTE, *_NAMING_PARTS) if link.locators else ():
            outline = _outline(_template(seed, visits[0], regex))
            twins = [
                next((each for each in exchanges if _outline(_template(each, visit, regex)) == outline), None)
                for exchanges, visit in zip(others, visits[1:], strict=True)
            ]
            if "{value}" in outline and None not in twins:
                yield [seed, *filter(None, twins)], regex
                break


def _template(exchange: Exchange, visit: Visit, regex: str | None) -> str:
    """Returns the request with {value} in place of the part of its page's address that the regex finds."""
    text = spelled(exchange.request)
    name = re.search(regex, visit.fetch.url) if regex else None
    if name is None:
        return text
    host_end = text.find("/", len("https://"))
    whole_word = rf"(?:(?<![\w.%-])|(?<=%22)|(?<=%3A)){re.escape(name[1])}(?![\w-])"
    return text[:host_end] + re.sub(whole_word, "{value}", text[host_end:])


def _outline(template: str) -> str:
    return re.sub(r"\d{10,}", "", template)  # Each request may carry the time.


def _locations(node: Node, pages: Sequence[Page], shown: Sequence[Row]) -> Iterator[Node]:
    """Yields the node as it is, and then as it can be learned on these pages."""
    if all(page.kind == "html" for page in pages):
        yield node
    item = as_shown(node)
    given = [(page, texts_of(row)[node.name]) for page, row in zip(pages, shown, strict=True) if row]
    if item.kind != "Item" or not given:
        return
    with suppress(PageError):
        if not item.multiple and (fact := learn_json_fact(node.name, [(page, texts[0]) for page, texts in given])):
            yield relocated(node, fact[0].node)
        samples = [Sample(TextIndex(WholePage(page)), texts) for page, texts in given]
        if found := page_item(node.name, samples, [], item.multiple, []):
            yield relocated(node, found.node)


def _row(page: Page, node: Node) -> Row:
    return row_of({node.name: read_on(page, as_shown(node))})


def _rows(pages: Sequence[Page], node: Node) -> list[Row]:
    return [_row(page, node) for page in pages]
