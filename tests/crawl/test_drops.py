"""Wherever Scrapy would drop a request in silence, the tree gets data or an error."""

import json

import pytest

from support import Reply, redirect

# With the heartbeat out of reach, a run that waits for it times out.
COMPONENTS = """
from scrapy import Request, signals
from scrapy.core.engine import ExecutionEngine
from scrapy.exceptions import IgnoreRequest

assert ExecutionEngine._SLOT_HEARTBEAT_INTERVAL
ExecutionEngine._SLOT_HEARTBEAT_INTERVAL = 3600

class Downloader:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(self := cls(), signals.request_scheduled)
        return self

    def __call__(self, request):
        if "/unscheduled" in request.url:
            raise IgnoreRequest

    def process_request(self, request):
        if "/ignored" in request.url:
            raise IgnoreRequest
        if "/explained" in request.url:
            raise IgnoreRequest("Not my size")
        if "/replaced" in request.url:
            return Request(request.url.replace("replaced", "other"))

    def process_response(self, request, response):
        if "/discarded" in request.url:
            raise IgnoreRequest
        return response

class Filter:
    async def process_spider_output(self, response, result):
        async for output in result:
            if "/filtered" not in getattr(output, "url", ""):
                yield output

class Swallow:
    async def process_spider_output(self, response, result):
        return
        yield
"""
LIST = """<Wiccap Name="T" Url="{}/"><Region Name="R"><Record Name="Row" Css="li">
  <Item Name="n" Css="a"/><Item Name="v" Follow="a" Css="h1"/></Record></Region></Wiccap>"""


@pytest.fixture
def crawl_with(crawl, tmp_path):
    (tmp_path / "mine.py").write_text(COMPONENTS)

    def run(rule, *arguments, spider_middleware="Filter"):
        downloader = '-sDOWNLOADER_MIDDLEWARES={"mine.Downloader": 500}'
        spider = "-sSPIDER_MIDDLEWARES=" + json.dumps({f"mine.{spider_middleware}": 500})
        return crawl(rule, downloader, spider, *arguments, timeout=60)

    return run


def listing(links):
    return "".join(f'<li><a href="{link}">{n}</a>' for n, link in enumerate(links))


def test_every_link_ends_in_data_or_an_error(serve, crawl_with, tmp_path):
    other = serve({"*": "<h1>Offsite</h1>"}, host="127.0.0.2")
    other_port = serve({"/": "<h1>Other port</h1>"})
    (tmp_path / "private.html").write_text("<h1>Private</h1>")
    private = (tmp_path / "private.html").as_uri()
    data = [("/ok", "Fine"), ("/ok", "Fine"), ("/to-seen", "Fine"), (f"{other_port.url}/", "Other port")]
    errors = {
        f"{other.url}/": "127.0.0.2 is not an allowed host",
        "/to-offsite": "127.0.0.2 is not an allowed host",
        "/refresh": "127.0.0.2 is not an allowed host",
        "/to-file": "302",
        "/loop": "max redirections",
        "/" + "x" * 2100: "URLLENGTH_LIMIT",
        private: "file: link",
        "data:text/html,<h1>Inline</h1>": "data: link",
        "javascript:void(0)": "javascript: link",
        "mailto:shop@shop.test": "mailto: link",
        "http://[broken/": "valid",
        "http://127.0.0.1:99999/": "ort",
        "/ignored": "downloader middleware",
        "/explained": "Not my size",
        "/discarded": "downloader middleware",
        "/replaced": "dropped the request",
        "/unscheduled": "dropped the request",
        "/filtered": "dropped the request",
    }
    site = serve(
        {
            "/": listing([*errors, *(link for link, _ in data)]),
            "/to-seen": redirect("/ok"),
            "/to-offsite": redirect(f"{other.url}/size"),
            "/refresh": f'<meta http-equiv="refresh" content="0; url={other.url}/">',
            "/to-file": redirect(private),
            "/loop": redirect("/loop"),
            "/robots.txt": redirect(f"{other.url}/robots.txt"),
            "*": "<h1>Fine</h1>",
        }
    )
    run = crawl_with(LIST.format(site.url))
    rows = run.tree["R"]
    assert [row["v"] for row in rows] == [None] * len(errors) + [value for _, value in data]
    reasons = {link: row["_errors"][0]["reason"] for link, row in zip(errors, rows, strict=False)}
    assert {link: reason for link, reason in reasons.items() if errors[link] not in reason} == {}
    assert (run.code, len(run.errors), other.seen) == (1, len(errors), [])
    assert "Traceback" not in run.log


def test_more_drops_than_fit_in_flight_do_not_stall_the_run(serve, crawl_with):
    links = [f"/{kind}/{n}" for kind in ("filtered", "ignored", "missing") for n in range(20)]
    site = serve({"/": listing([*links, "/ok"]), "/ok": "<h1>Fine</h1>", "*": Reply("", 404)})
    run = crawl_with(LIST.format(site.url), "-sCONCURRENT_REQUESTS=2")
    assert [error["url"] for error in run.errors] == [site.url + link for link in links]
    assert run.tree["R"][-1] == {"n": "60", "v": "Fine"}


def test_depth_limit_counts_from_the_true_parent(serve, crawl_with):
    site = serve({"/": listing(f"/{n}" for n in range(12)), "*": '<h1>Near</h1><a href="/deep">x</a>'})
    run = crawl_with(
        f"""<Wiccap Name="T" Url="{site.url}/"><Region Name="R"><Record Name="Row" Css="li">
          <Section Name="S" Follow="a"><Item Name="near" Css="h1"/><Item Name="far" Follow="a" Css="h1"/></Section>
        </Record></Region></Wiccap>""",
        "-sDEPTH_LIMIT=1",
        "-sCONCURRENT_REQUESTS=1",
    )
    assert [(row["S"]["near"], row["S"]["far"]) for row in run.tree["R"]] == [("Near", None)] * 12
    assert ["DEPTH_LIMIT" in error["reason"] for error in run.errors] == [True] * 12
    assert run.code == 1


def test_a_middleware_that_swallows_all_output_fails_the_run(serve, crawl_with):
    site = serve({"/": listing(["/ok"]), "/ok": "<h1>Fine</h1>"})
    run = crawl_with(LIST.format(site.url), spider_middleware="Swallow")
    assert (run.code, len(run.errors), (run.folder / "out.json").exists()) == (1, 1, False)
