"""The child of a FetchProcess. It reads orders as JSON lines, and ends when its input does."""

import json
import os
import sys
from base64 import b64encode
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

from scrapy import Request
from scrapy.settings import Settings

from wiccap_scrapy.crawl.live.fetcher import Fetcher, with_fetcher
from wiccap_scrapy.crawl.middlewares.guard import PrivateGuard
from wiccap_scrapy.engine.boundary import Boundary
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import NoPage, Task
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import swap_stand_ins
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

Message = dict[str, Any]


@dataclass(frozen=True)
class _MovingBoundary(Boundary):
    """Its hosts change with no restart, which would lose the site's cookies."""

    current: set[str] = field(default_factory=set)

    def refusal(self, url: str, referer: str | None = None) -> str | None:
        return Boundary(frozenset(self.current)).refusal(url, referer)


class _Worker:
    def __init__(self, setup: Message) -> None:
        self.boundary = _MovingBoundary(frozenset())
        plan = compile_rule(read_rule(setup["rule"]))
        self.plan = replace(plan, boundary=self.boundary)
        self.their_stand_ins = setup["stand_ins"]
        self.output = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A component's print() must not pass for an answer.
        self.lock = Lock()

    def serve(self, fetcher: Fetcher) -> None:
        guard = fetcher.crawler.get_downloader_middleware(PrivateGuard)
        assert guard
        pages, assets = ThreadPoolExecutor(32), ThreadPoolExecutor(16)
        for line in sys.stdin:
            order = json.loads(line)
            self.boundary.current.intersection_update(order["hosts"])
            self.boundary.current.update(order["hosts"])
            guard.entered = frozenset(order["entered"])
            pool, work = (pages, self._page) if "task" in order else (assets, self._asset)
            pool.submit(self._answer, work, fetcher, order)

    def send(self, message: Message) -> None:
        with self.lock:
            print(json.dumps(message), file=self.output, flush=True)

    def _answer(self, work: Callable[[Fetcher, Message], Message], fetcher: Fetcher, order: Message) -> None:
        try:
            answer = work(fetcher, order)
        except Exception as error:
            answer = {"reason": str(error) or type(error).__name__}
        self.send(answer | {"id": order["id"]})

    def _page(self, fetcher: Fetcher, order: Message) -> Message:
        ours = {name: self.plan.secrets.get(name, "") for name in self.their_stand_ins}
        task = swap_stand_ins(order["task"], self.their_stand_ins, ours)
        [page] = fetcher.fetch([Task.from_json(task).fetch])
        if isinstance(page, NoPage):
            return {"reason": page.reason, "status": page.status, "code": page.code}
        return {"url": page.url, "source": page.source, "kind": page.kind, "encoding": page.encoding}

    def _asset(self, fetcher: Fetcher, order: Message) -> Message:
        headers = {"Accept": order["accept"], "Referer": order["referer"]}
        response = fetcher.download(Request(order["url"], headers=headers, meta=_ASSET_META))
        if response.status != 200:
            return {"reason": f"HTTP {response.status}", "status": response.status}
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        return {"url": response.url, "type": content_type, "body": b64encode(response.body).decode()}


def main() -> None:
    if not (line := sys.stdin.readline()):
        return
    setup = json.loads(line)
    worker = _Worker(setup)
    slots = Settings(setup["settings"]).getdict("DOWNLOAD_SLOTS") | {_ASSET_SLOT: {"delay": 0, "concurrency": 16}}
    try:
        with_fetcher(worker.plan, worker.serve, setup["settings"] | {"DOWNLOAD_SLOTS": slots})
    except BadUsage as error:
        worker.send({"id": None, "reason": str(error).replace(worker.plan.rule.origin, "The rule")})
    except KeyboardInterrupt:
        pass
    os._exit(0)  # Threads may still be waiting for answers that nobody wants.
