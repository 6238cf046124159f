"""Closes Scrapy's feeds as steps of finishing the run, and tells other components of it only afterwards."""

import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FeedSlot, FileFeedStorage
from scrapy.utils.defer import ensure_awaitable

from wiccap_scrapy.crawl._compat import close_feed, intercept_signal, redirect_feed
from wiccap_scrapy.crawl.feeds.storage import FileStorage
from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.output.commit import write_failure


class Feeds:
    def __init__(self, crawler: Crawler, exporter: FeedExporter) -> None:
        self._crawler, self._exporter, self._run = crawler, exporter, run_of(crawler)
        self.paths: list[Path] = []  # Of the local feeds, batch by batch.
        self._unannounced: list[FeedSlot] = []
        self._is_closing = False
        self._is_torn = False  # A temporary file has lost a part of an item, so none is uploaded.
        crawler.signals.disconnect(exporter.close_spider, signals.spider_closed)
        crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
        crawler.signals.connect(self._export, signals.item_scraped)
        self._send_slot_closed = intercept_signal(crawler, signals.feed_slot_closed, self._on_slot_closed)
        self._send_all_closed = intercept_signal(crawler, signals.feed_exporter_closed, self._on_all_closed)

    async def close_local(self) -> None:
        self._is_closing = True
        for slot in self._exporter.slots:
            if isinstance(slot.storage, FileFeedStorage):
                await self._close(slot)

    async def upload(self) -> None:
        """Stores the other feeds, and waits for the batches under way. A failed run spares what is there."""
        exporter, slots = self._exporter, self._exporter.slots
        for slot in slots:
            if isinstance(slot.storage, FileFeedStorage) or self._is_torn:
                continue
            if self._run.failures and _replaces_remote_file(slot):
                redirect_feed(exporter, slot, _partial_uri(slot.uri))
            await self._close(slot)
        exporter.slots = []
        await ensure_awaitable(exporter.close_spider(self._crawler.spider))  # type: ignore[arg-type]
        exporter.slots = slots

    async def announce(self) -> None:
        for slot in self._unannounced:
            await self._send_slot_closed(slot=slot)
        await self._send_all_closed()

    def _export(self, item: Any, spider: Spider) -> None:
        if self._is_torn:
            return
        try:
            self._exporter.item_scraped(item, spider)
        except OSError as error:
            self._fail([slot for slot in self._exporter.slots if slot.filter.accepts(item)], error)

    async def _close(self, slot: FeedSlot) -> None:
        try:
            await close_feed(self._exporter, slot)
        except OSError as error:
            self._fail([slot], error)

    def _fail(self, slots: list[FeedSlot], error: OSError) -> None:
        """Stops the run, as a local feed could not be opened, or a remote one's temporary file be written."""
        unopened = next((slot.storage for slot in slots if slot.file is None), None)
        if isinstance(unopened, FileFeedStorage) and error.filename:
            place = unopened.path
        else:
            self._is_torn = True
            place = f"a feed's temporary file in {self._crawler.settings['FEED_TEMPDIR'] or tempfile.gettempdir()}"
            for slot in slots:
                if slot.file and isinstance(slot.storage, BlockingFeedStorage):
                    with suppress(OSError):  # Else it fails again, and aloud, when it is collected.
                        slot.file.close()
        self._run.fail_to_write(write_failure(place, error))

    async def _on_slot_closed(self, slot: FeedSlot) -> None:
        storage = slot.storage
        if isinstance(storage, FileStorage) and storage.is_broken:
            return
        if isinstance(storage, FileFeedStorage):
            self.paths.append(Path(storage.path))
        if self._is_closing or (isinstance(storage, FileStorage) and storage.is_waiting):
            self._unannounced.append(slot)
        else:
            await self._send_slot_closed(slot=slot)

    async def _on_all_closed(self) -> None:
        """Holds the signal back for `announce`."""


def _replaces_remote_file(slot: FeedSlot) -> bool:
    options = slot.feed_options
    is_one_whole = options.get("overwrite", True) and not options["batch_item_count"]
    return isinstance(slot.storage, BlockingFeedStorage) and bool(is_one_whole)


def _partial_uri(uri: str) -> str:
    parts = urlsplit(uri)
    suffix = PurePosixPath(parts.path).suffix
    return parts._replace(path=f"{parts.path.removesuffix(suffix)}.partial{suffix}").geturl()
