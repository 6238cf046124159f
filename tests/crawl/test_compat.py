"""What crawl/_compat.py expects of Scrapy. A plain spider calls each function in one real crawl.

Those for feeds and commands need more, and are held by test_finishing.py, test_remote_feeds.py and test_last_good.py.
"""

import json
import subprocess
import sys
import time

import pytest
from scrapy.http import HtmlResponse
from scrapy.utils.response import get_meta_refresh

from support import Site
from wiccap_scrapy.crawl._compat import note_no_refresh

SCRIPT = """
import asyncio, json, sys
from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import DontCloseSpider, IgnoreRequest
from wiccap_scrapy.crawl import _compat

url, seen = sys.argv[1], {"turns": [], "steps": [], "fetched": [], "refused": [], "output": [], "sent": []}

class Own(Downloader):
    async def _download(self, slot, request):
        seen["sent"].append(request.url.removeprefix(url))
        return await super()._download(slot, request)

class Gate:
    set_aside = 0

    def __init__(self, crawler):
        self.crawler = crawler

    async def wait_for_turn(self, request, delay):
        seen["turns"].append([request.url.removeprefix(url), _compat.slot_key(self.crawler, request), delay()])
        await asyncio.sleep(0.01)
        if request.url.endswith("refused"):
            raise IgnoreRequest
        return request.replace(url=url + "/a") if request.url.endswith("replaced") else None

class Middleware:
    async def process_spider_output(self, response, result):
        async for output in result:
            seen["output"].append(response.url)
            yield output

class Pipeline:
    async def process_item(self, item):
        await asyncio.sleep(0.01)
        seen["steps"].append("pipeline")
        return item

class Plain(Spider):
    name = "plain"
    idles = 0

    def closed(self, reason):
        seen["closing"].append(_compat.is_closing(self.crawler))

    async def start(self):
        self.crawler.engine.downloader.gate = Gate(self.crawler)
        _compat.take_output_in_place(self.crawler)
        self.crawler.signals.connect(self.note_error, signals.spider_error)
        seen["closing"] = [_compat.is_closing(self.crawler)]
        self.crawler.signals.connect(_compat.discard_wake_call, signals.request_scheduled)
        self.crawler.signals.connect(self.idle, signals.spider_idle)
        yield Request(url + "/refused", errback=lambda failure: seen["refused"].append(failure.type.__name__))
        yield Request(url + "/replaced", self.page, meta={"cookiejar": "mine"}, cookies={"key": "1"})

    async def page(self, response):
        jars = _compat.cookie_jars(self.crawler)
        seen["jars"] = [[cookie.name for cookie in jars[key]] for key in ("mine", "new")]
        await _compat.send_to_pipelines(self.crawler, {}, response)
        seen["steps"].append("returned")
        _compat.count_items_directly(self.crawler)
        for number in range(250):
            if number == 220:
                self.crawler.signals.connect(self.hear, signals.item_scraped)
            await self.crawler.signals.send_catch_log_async(signals.item_scraped, item=number, spider=self)
        seen["counted"] = self.crawler.stats.get_value("item_scraped_count")

    def hear(self, item):
        seen.setdefault("heard", []).append(item)

    def idle(self):
        self.idles += 1
        if self.idles == 1:
            _compat.call_parse(self)
            raise DontCloseSpider

    async def parse(self, response):
        seen["task"] = asyncio.current_task().get_coro().__qualname__
        yield Request(url + "/b", lambda response: seen["fetched"].append("/b"))
        raise KeyError

    def note_error(self, failure):
        seen.setdefault("errors", []).append(failure.type.__name__)

process = AsyncCrawlerProcess({
    "DOWNLOADER": _compat.waiting_downloader(Own),
    "STATS_CLASS": _compat.Stats,
    "SPIDER_MIDDLEWARES": {Middleware: 1}, "ITEM_PIPELINES": {Pipeline: 1},
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1, "DOWNLOAD_DELAY": 0, "CONCURRENT_ITEMS": 1, "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False,
})
from scrapy.core.engine import ExecutionEngine
assert ExecutionEngine._SLOT_HEARTBEAT_INTERVAL
ExecutionEngine._SLOT_HEARTBEAT_INTERVAL = 3600  # So the crawl ends only if `wake` works.
process.crawl(Plain)
process.start()
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen():
    site = Site({"/a": "a", "/b": "b"}, "127.0.0.1")
    try:
        done = subprocess.run([sys.executable, "-c", SCRIPT, site.url], capture_output=True, text=True, timeout=120)
    finally:
        site.close()
    assert (done.returncode, done.stderr.count("ERROR:"), "Warning" in done.stderr) == (0, 1, False), done.stderr
    return json.loads(done.stdout)


def test_call_parse_passes_the_spider_middlewares_and_wakes_the_engine(seen):
    assert (seen["output"], seen["fetched"]) == (["data:,"], ["/b"])


def test_output_is_taken_in_the_responses_own_task_and_its_errors_are_reported(seen):
    assert (seen["task"], seen["errors"]) == ("Scraper._wait_for_processing", ["KeyError"])


def test_send_to_pipelines_returns_when_they_are_done(seen):
    assert seen["steps"] == ["pipeline", "returned"]


def test_items_are_all_counted_and_a_new_receiver_misses_none(seen):
    assert (seen["counted"], seen["heard"]) == (251, list(range(220, 250)))


def test_scrapy_believes_that_a_response_has_no_refresh():
    response = HtmlResponse("http://shop.test/", body=b'<meta http-equiv="refresh" content="0; url=/a">')
    assert get_meta_refresh(response.copy()) == (0, "http://shop.test/a")
    note_no_refresh(response)
    assert get_meta_refresh(response) == (None, None)


def test_cookie_jars_go_by_their_meta_key(seen):
    assert seen["jars"] == [["key"], []]


def test_each_download_waits_for_its_turn_and_a_wake_call_is_never_one(seen):
    assert sorted(seen["turns"]) == [[path, "127.0.0.1", 0] for path in ("/a", "/b", "/refused", "/replaced")]


def test_a_users_downloader_sends_only_what_the_gate_lets_through(seen):
    assert seen["sent"] == ["/a", "/b"]


def test_is_closing_tells_the_end_from_the_start(seen):
    assert seen["closing"] == [False, True]


def test_a_refused_download_reaches_its_errback_and_frees_its_place(seen):
    assert (seen["refused"], seen["fetched"]) == (["IgnoreRequest"], ["/b"])


def test_the_timeouts_of_finished_downloads_do_not_pile_up(serve, crawl, tmp_path):
    (tmp_path / "counting.py").write_text("""
import asyncio, gc, pathlib
from twisted.internet.base import DelayedCall

class Timers:
    async def process_item(self, item):
        for _ in range(100):
            await asyncio.sleep(0.2)
            gc.collect()
            if (count := sum(isinstance(each, DelayedCall) for each in gc.get_objects())) < 100:
                break
        pathlib.Path("timers").write_text(str(count))
        return item
""")

    def index(request):
        time.sleep(0.5)  # Opening the connection has set a timer, which must be over first.
        return "".join(f"<a href=/{n}>{n}</a>" for n in range(200))

    site = serve({"/": index, "*": "<h1>Mug</h1>"})
    rule = f"""<Wiccap Name="T" Url="{site.url}/"><Record Name="All" Css="body" Repetitive="True">
      <Record Name="One" Css="a" Repetitive="True"><Item Name="title" Follow=":scope" Css="h1"/></Record></Record></Wiccap>"""
    one_connection = "-sCONCURRENT_REQUESTS_PER_DOMAIN=1"
    done = crawl(rule, '-sITEM_PIPELINES={"counting.Timers": 1}', one_connection, env={"PYTHONPATH": str(tmp_path)})
    assert (done.code, len(site.targets)) == (0, 201), done.log
    assert int((tmp_path / "timers").read_text()) < 100
