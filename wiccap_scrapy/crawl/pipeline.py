"""Takes items through the pipelines in the site's order, and from there into the tree."""

from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from wiccap_scrapy.crawl._compat import count_items_directly, send_to_pipelines
from wiccap_scrapy.crawl.finish import Finish
from wiccap_scrapy.crawl.spider import Component, run_of
from wiccap_scrapy.output.commit import write_failure

# Noted before the pipelines, which are free to remove _path or to return another item.
_path: ContextVar[str | None] = ContextVar("path", default=None)


class ItemsInOrder(Component):
    """The last spider middleware. Scrapy would run items side by side, and a slow one would fall behind."""

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, dict) or (not isinstance(output, Request) and is_item(output)):
                _path.set((output if isinstance(output, dict) else ItemAdapter(output)).get("_path"))
                await send_to_pipelines(self.crawler, output, response)
                if (run := run_of(self.crawler)).cannot_write:
                    raise CloseSpider(run.dispatcher.stopped_because or "")
            else:
                yield output


class TreePipeline(Component):
    """The last item pipeline, so the tree holds what the others have left."""

    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self.finish = Finish(crawler)  # Made after the extensions, so it finds the feeds.
        count_items_directly(crawler)

    def process_item(self, item: Any) -> Any:
        self.run.items += 1
        if not (self.run.job.outputs or self.run.job.changes):
            return item
        path = _path.get()
        if path is None or not (isinstance(item, dict) or is_item(item)):
            raise ValueError(
                "The item has no place in the tree. Middlewares must keep _path; pipelines must return the item."
            )
        try:
            self.run.assembler.place(path, item if isinstance(item, dict) else ItemAdapter(item).asdict())
        except OSError as error:
            self.run.spool.is_broken = True
            self.run.fail_to_write(write_failure(self.run.spool, error))
        return item
