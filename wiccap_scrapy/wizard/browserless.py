"""Looks for a rule that reads a rendered site's data with no browser, from its plain pages or its API."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from wiccap_scrapy.crawl.live.fetch_process import FetchProcess, Reach
from wiccap_scrapy.direct.direct import DirectRule, direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.direct.rows import Row, gives, row_of
from wiccap_scrapy.direct.trial import replay, try_out
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Action, Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.pages import PREVIEWED_LOADS, Pages
from wiccap_scrapy.wizard.pages import PageStore

_SAMPLES, _COMPARED = 4, 2  # Pages behind each link that are watched, and whose rows are compared.
_REPLAYED_PAGES = PREVIEWED_LOADS + 2  # As many as the preview may have loaded.


class _Visitor:
    """A `BrowserSource` with a process of its own, since it drops its cookies again and again."""

    def __init__(self, process: FetchProcess, reach: Reach) -> None:
        self.process, self.reach = process, reach

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        return self.process.pages(fetches, self.reach)

    def watch(self, fetches: Sequence[Fetch], action: Action | None = None) -> list[list[Snapshot] | NoPage]:
        return self.process.watch(fetches, action, self.reach)

    def forget(self) -> None:
        self.process.forget(self.reach)

    def allow(self, host: str) -> None:
        self.reach = self.reach._replace(hosts=self.reach.hosts | {host})


def renders(rule: Rule) -> bool:
    return any(link.render for node in rule.root.walk() for link in _links(node))


def may_do_without_browser(rule: Rule) -> bool:
    return renders(rule) and not rule.login and any(node.kind == "Item" and node.steps for node in rule.root.walk())


def without_browser(rule: Rule, store: PageStore, pages: Pages, on_progress: Callable[[str], None]) -> DirectRule:
    """Returns a rule with no rendered link, which gave every Record that the first pages show. Or raises the reason."""
    if not may_do_without_browser(rule):
        raise EditError("This works on a rule that renders its pages, has its Items, and has no Login.")
    on_progress("Reading the first pages in a browser")
    shown = _records(try_out(rule, lambda fetch: pages.fetch([fetch])[0], _COMPARED).tree)
    bare = replace(rule, root=_bare(rule.root))
    with closing(store.connection.own_process()) as process:
        site = RenderedSite(_Visitor(process, store.reach))
        on_progress("Watching the pages in a browser")
        if errors := try_out(bare, lambda fetch: site.fetch([fetch])[0], _SAMPLES).errors:
            raise EditError(f"The rule's pages could not be watched. {errors[0]}")
        found = direct_rule(bare, site, on_progress=on_progress, buttons=list(_buttons(rule.root)))
        if renders(found.rule):
            raise EditError(" ".join(found.notes))
        if found.variables:  # Their values are the user's to give, so it can't be run here.
            return found
        on_progress("Comparing its Records with those that the browser showed")
        typed = replace(found.rule, root=_with_types(found.rule.root, rule.root))
        for candidate in dict.fromkeys([typed, found.rule]):
            replayed = _records(replay(candidate, site, _REPLAYED_PAGES).tree)
            if not (missed := [row for row in shown if not any(gives(each, row) for each in replayed)]):
                notes = (*found.notes, f"It gave all {counted(len(shown), 'row')} that the browser had shown.")
                lost = () if candidate is typed else ("The Items' types did not fit the data, so choose them again.",)
                return replace(found, rule=candidate, notes=notes, warnings=(*found.warnings, *lost))
    raise EditError(
        f"A rule with no browser missed {len(missed)} of the {counted(len(shown), 'row')} that the browser had shown, "
        "so it is not offered."
    )


def _links(node: Node) -> Iterator[Link]:
    return (step for step in (*node.steps, node.next and node.next.link) if isinstance(step, Link))


def _buttons(root: Node) -> Iterator[str]:
    for node in root.walk():
        actions = (action for link in _links(node) for action in link.actions)
        yield from (action.css for action in actions if action.kind == "LoadMore" and action.css)
        yield from filter(None, [node.next and node.next.button])


def _bare(node: Node) -> Node:
    """Returns the node without what only a browser can do, as a rule is that was learned on rendered pages."""

    def plain(link: Link) -> Link:
        return replace(link, render=False, wait_for=None, actions=())

    steps = tuple(plain(step) if isinstance(step, Link) else step for step in node.steps)
    paging = replace(node.next, link=plain(node.next.link)) if node.next and not node.next.button else None
    return replace(node, steps=steps, next=paging, children=tuple(map(_bare, node.children)))


def _with_types(node: Node, before: Node) -> Node:
    """Gives the Items the types that they had."""
    if node.kind == "Item" and before.convert_to:
        return replace(node, convert_to=before.convert_to, locale=before.locale, format=before.format)
    earlier = {child.name: child for child in before.children}
    return replace(node, children=tuple(_with_types(child, earlier.get(child.name, before)) for child in node.children))


def _records(value: Any) -> list[Row]:
    """Returns the values that each object of a tree holds itself."""
    if isinstance(value, list):
        return [row for inner in value for row in _records(inner)]
    if not isinstance(value, dict):
        return []
    below = {name: rows for name, inner in value.items() if name[0] != "_" and (rows := _records(inner))}
    own = row_of({name: inner for name, inner in value.items() if name not in below})
    return [*filter(None, [own]), *(row for rows in below.values() for row in rows)]
