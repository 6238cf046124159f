"""Takes items through the pipelines in the site's order, and from there into the tree."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

from itemadapter import is_item
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings, default_settings

from wiccap_scrapy.crawl._compat import (
    ITEM_COUNT,
    are_items_only_counted,
    clear_cancelled_timers,
    count_items_directly,
    is_turn_over,
    send_to_pipelines,
    take_output_in_place,
)
from wiccap_scrapy.crawl.defaults import DEFAULTS
from wiccap_scrapy.crawl.finish import Finish
from wiccap_scrapy.crawl.item_classes import Origin
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.crawl.spider import Component, WdmSpider, run_of
from wiccap_scrapy.output.branch import Item

# Noted before the pipelines, which are free to remove _path or to return another item.
_origin: ContextVar[Origin | None] = ContextVar("origin", default=None)
_DEBUGGING = ("DEBUG", logging.DEBUG)  # Then the log shows each item.


class ItemsInOrder(Component):
    """The last spider middleware. Scrapy would run items side by side, and a slow one would fall behind."""

    _has_begun = False

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if not self._has_begun:  # By now, the others have connected to their signals.
            self._has_begun = True
            if isinstance(self.crawler.spider, WdmSpider):  # The fetcher of the authoring tools has no run.
                _note_who_reads_items(self.crawler)
        async for output in result:
            if isinstance(output, dict) or (not isinstance(output, Request) and is_item(output)):
                run = run_of(self.crawler)
                _origin.set(run.item_maker.origin_of(output))
                await send_to_pipelines(self.crawler, output, response)
                if run.cannot_write:
                    raise CloseSpider(run.dispatcher.stopped_because or "")
            else:
                yield output


class TreePipeline(Component):
    """The last item pipeline, so the tree holds what the others have left."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.run = run_of(crawler)
        self.finish = Finish(crawler)  # Made after the extensions, so it finds the feeds.
        count_items_directly(crawler)

    def open_spider(self) -> None:
        take_output_in_place(self.crawler)
        clear_cancelled_timers(self.crawler)

    def process_item(self, item: Any) -> Any:
        self.run.items += 1
        if not self.run.job.needs_tree:
            return item
        origin = _origin.get()
        if origin is None or origin.path is None or not (isinstance(item, dict) or is_item(item)):
            raise ValueError(
                "The item has no place in the tree. Middlewares must keep _path; pipelines must return the item."
            )
        try:
            self.run.assembler.place(origin.path, origin.restored(item))
        except OSError as error:
            self.run.fail_to_spool(error)
        return item


def _note_who_reads_items(crawler: Crawler) -> None:
    """Tells the run whether items pass through the user's code, and whether anything else looks at them."""
    run, settings = run_of(crawler), crawler.settings
    components = (name for kind in ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES") for name in _added(settings, kind))
    run.are_items_changed = (
        any(components)
        or type(crawler.spider).parse is not WdmSpider.parse  # type: ignore[union-attr]
        or settings["ITEM_PROCESSOR"] != default_settings.ITEM_PROCESSOR
    )
    are_logged = settings["LOG_LEVEL"] in _DEBUGGING or settings["LOG_FORMATTER"] != DEFAULTS["LOG_FORMATTER"]
    are_shown = are_logged or run.job.is_inspection or not are_items_only_counted(crawler)
    run.assembler.builder.are_items_read = run.are_items_changed or are_shown or bool(run.job.item_classes)
    if not run.assembler.builder.are_items_read:
        run.shortcut = partial(_place_unread, crawler)


def _place_unread(crawler: Crawler, items: Iterator[Item]) -> Iterator[Item]:
    """Puts items into the tree while no component would see them on Scrapy's way there, and yields the others."""
    run, is_unread = run_of(crawler), False
    for item in items:
        is_unread = is_unread or are_items_only_counted(crawler)
        if is_unread and not is_turn_over(crawler) and _is_placed(run, item):
            run.items += 1
            crawler.stats.inc_value(ITEM_COUNT)
        else:
            yield item
            is_unread = False  # Meanwhile, somebody may have begun to listen.


def _is_placed(run: Run, item: Item) -> bool:
    try:
        if run.job.needs_tree:
            run.assembler.place(item["_path"], item)
    except (TypeError, ValueError):  # A loader's value may have no JSON. Scrapy reports that.
        return False
    return True


def _added(settings: BaseSettings, kind: str) -> list[Any]:
    """Returns the enabled components of a kind that are neither Scrapy's usual ones nor this module's."""
    usual = getattr(default_settings, f"{kind}_BASE")
    enabled = (name for name, place in settings.getwithbase(kind).items() if place is not None)
    return [name for name in enabled if name not in usual and not str(name).startswith(f"{__name__}.")]
