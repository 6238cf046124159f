"""Takes items through the pipelines in the site's order, and from there into the tree."""

from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from wiccap_scrapy.crawl._compat import send_to_pipelines
from wiccap_scrapy.crawl.report import Report
from wiccap_scrapy.crawl.spider import Component, run_of

# Noted before the pipelines, which are free to remove _path or to return another item.
_path: ContextVar[str | None] = ContextVar("path", default=None)


class ItemsInOrder(Component):
    """The last spider middleware. Scrapy would run items side by side, and a slow one would fall behind."""

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, dict) or (not isinstance(output, Request) and is_item(output)):
                _path.set((output if isinstance(output, dict) else ItemAdapter(output)).get("_path"))
                await send_to_pipelines(self.crawler, output, response)
            else:
                yield output


class TreePipeline(Component):
    """The last item pipeline, so the tree holds what the others have left."""

    def __init__(self, crawler: Crawler) -> None:
        self.run = run_of(crawler)
        self.report = Report(crawler)  # Made after the extensions, so it hears a signal after the feeds do.

    def process_item(self, item: Any) -> Any:
        self.run.items += 1
        if not (self.run.job.outputs or self.run.job.changes):
            return item
        path = _path.get()
        if path is None or not (isinstance(item, dict) or is_item(item)):
            raise ValueError(
                "The item has no place in the tree. Middlewares must keep _path; pipelines must return the item."
            )
        self.run.assembler.place(path, item if isinstance(item, dict) else ItemAdapter(item).asdict())
        return item
