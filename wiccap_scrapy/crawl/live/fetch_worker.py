"""The child of a FetchProcess. It answers orders, and ends when its input does."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from scrapy import Request
from scrapy.settings import Settings

from wiccap_scrapy.crawl.live.fetch_process import AssetOrder, LoginOrder, Order, WatchOrder
from wiccap_scrapy.crawl.live.fetcher import Fetcher, MovingBoundary, with_fetcher
from wiccap_scrapy.crawl.live.pipe import Pipe
from wiccap_scrapy.crawl.middlewares.guard import PrivateGuard
from wiccap_scrapy.crawl.project import use_project_converters
from wiccap_scrapy.crawl.requests import content_type_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.saved_site import Asset
from wiccap_scrapy.fetch.secrets import swap_in_fetch, swap_stand_ins
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.reader import read_rule

_ASSET_SLOT = "wdm-assets"
# Assets are fetched as a browser fetches them: at once, from any host, and with no look at robots.txt.
_ASSET_META = {
    "allow_offsite": True,
    "dont_obey_robotstxt": True,
    "dont_retry": True,
    "download_slot": _ASSET_SLOT,
    "autothrottle_dont_adjust_delay": True,
    "download_timeout": 8,
    "download_maxsize": 10 * 1024 * 1024,
}


def main() -> None:
    pipe = Pipe.to_parent()
    messages = iter(pipe)
    if not (setup := next(messages, None)):
        return
    rule, their_stand_ins, settings = setup
    use_project_converters()
    boundary = MovingBoundary(frozenset())
    plan = replace(compile_rule(read_rule(rule)), boundary=boundary)
    our_stand_ins = {name: plan.secrets.get(name, "") for name in their_stand_ins}

    def carry_out(fetcher: Fetcher, order: Order) -> object:
        def ours(fetch: Fetch) -> Fetch:
            return swap_in_fetch(fetch, their_stand_ins, our_stand_ins)

        if isinstance(order, Fetch | LoginOrder):
            page = fetcher.log_in() if isinstance(order, LoginOrder) else fetcher.fetch([ours(order)])[0]
            return page if isinstance(page, NoPage) else _portable(page, fetcher, their_stand_ins)
        if isinstance(order, WatchOrder):
            [watched] = fetcher.watch([ours(order.fetch)], order.action)
            return watched if isinstance(watched, NoPage) else _snapshots(watched, fetcher, their_stand_ins)
        if isinstance(order, AssetOrder):
            return _asset(fetcher, order)
        fetcher.forget()
        return None

    def answer(fetcher: Fetcher, number: int, order: Order) -> None:
        try:
            pipe.send((number, carry_out(fetcher, order)))
        except Exception as error:
            pipe.send((number, NoPage(str(error) or type(error).__name__)))

    def serve(fetcher: Fetcher) -> None:
        guard = fetcher.crawler.get_downloader_middleware(PrivateGuard)
        assert guard
        pages, assets = ThreadPoolExecutor(32), ThreadPoolExecutor(16)
        for number, order, reach in messages:
            boundary.current.intersection_update(reach.hosts)
            boundary.current.update(reach.hosts)
            guard.entered = reach.entered
            (assets if isinstance(order, AssetOrder) else pages).submit(answer, fetcher, number, order)

    slots = Settings(settings).getdict("DOWNLOAD_SLOTS") | {_ASSET_SLOT: {"delay": 0, "concurrency": 16}}
    try:
        # The wizard shows whatever came. Its trial judges the page, as only that knows the draft's Expect.
        with_fetcher(plan, serve, settings | {"DOWNLOAD_SLOTS": slots, "WDM_DETECT_ERROR_PAGES": False})
    except BadUsage as error:
        pipe.send((None, NoPage(str(error).replace(plan.rule.origin, "The rule"))))
    except KeyboardInterrupt:
        pass
    os._exit(0)  # Threads may still be waiting for answers that nobody wants.


def _portable(page: Page, fetcher: Fetcher, their_stand_ins: dict[str, str]) -> Page:
    """Returns a page without the tree that a login check may have parsed, and without the token."""
    job = fetcher.job
    return page.rewritten(
        lambda text: swap_stand_ins(job.secrets.without_token(text), job.plan.secrets, their_stand_ins)
    )


def _snapshots(watched: list[Snapshot], fetcher: Fetcher, their_stand_ins: dict[str, str]) -> list[Snapshot]:
    portable = partial(_portable, fetcher=fetcher, their_stand_ins=their_stand_ins)
    return [
        Snapshot(portable(page), tuple(each._replace(answer=portable(each.answer)) for each in exchanges))
        for page, exchanges in watched
    ]


def _asset(fetcher: Fetcher, order: AssetOrder) -> Asset | NoPage:
    headers = {"Accept": order.accept, "Referer": order.referer}
    response = fetcher.download(Request(order.url, headers=headers, meta=_ASSET_META))
    if response.status != 200:
        return NoPage(f"HTTP {response.status}", response.status, Code.HTTP_STATUS)
    return Asset(response.url, content_type_of(response), response.body)
