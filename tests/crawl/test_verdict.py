"""Exit codes, and which files a run may replace."""

import json
import signal
import socket
import subprocess
import threading

import pytest

from support import BIN, QUICK, Reply

RULE = """<Wiccap Name="T" Url="{}/"><Region Name="R">
  <Record Name="Row" Css="li.item"><Item Name="n" Css="a"/><Item Name="v" Follow="a" Css="h1" {}/></Record>
</Region></Wiccap>"""
OLD = '{"T": "yesterday"}'

COMPONENTS = """
from scrapy.exceptions import CloseSpider

class Pipeline:
    def process_item(self, item):
        return 1 / 0 if item["n"] == "1" else item

class ClosingPipeline:
    def process_item(self, item):
        return item

    def close_spider(self):
        1 / 0

class Middleware:
    error = ZeroDivisionError()

    async def process_spider_output(self, response, result):
        async for output in result:
            if isinstance(output, dict) and output["n"] == "1":
                raise self.error
            yield output

class Closer(Middleware):
    error = CloseSpider("enough")

class Downloader:
    def process_request(self, request):
        if request.url.endswith("/1"):
            1 / 0
"""


def shop(count=3, kind="item"):
    return {"/": "".join(f'<li class={kind}><a href="/{n}">{n}</a>' for n in range(count)), "*": "<h1>Page</h1>"}


@pytest.fixture
def fails(crawl, tmp_path):
    """Runs a crawl that must fail and leave yesterday's tree and feed alone."""
    (tmp_path / "mine.py").write_text(COMPONENTS)

    def run(rule, *arguments):
        old_files = [tmp_path / "out.json", tmp_path / "feed.json"]
        for path in old_files:
            path.write_text(OLD)
        done = crawl(rule, "-Ofeed.json", *arguments)
        assert (done.code, [path.read_text() for path in old_files]) == (1, [OLD, OLD]), done.log
        assert (tmp_path / "out.partial.json").exists(), done.log
        assert "Failed: " in done.log
        return done

    return run


def test_a_redesign_names_the_node_and_keeps_the_old_file_until_a_sound_run(serve, crawl, fails, tmp_path):
    site = serve(shop(kind="tile"))
    failure = next(line for line in fails(RULE.format(site.url, "")).log.splitlines() if line.startswith("failed:"))
    assert [part for part in ("Row", "line 2", f"{site.url}/") if part not in failure] == []

    site.pages = shop()
    run = crawl(RULE.format(site.url, ""), "-Ofeed.json")
    assert (run.code, len(run.tree["R"]), len(json.loads((tmp_path / "feed.json").read_text()))) == (0, 3, 3)
    assert list(tmp_path.glob("*partial*")) == []


def test_a_missing_start_page(serve, fails):
    assert [error["reason"] for error in fails(RULE.format(serve({}).url, "")).errors] == ["HTTP 404 Not Found"]


def test_an_unreachable_start_page(fails):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = fails(RULE.format(f"http://127.0.0.1:{deaf.getsockname()[1]}", ""))
    assert "refused" in run.errors[0]["reason"]
    assert "Traceback" not in run.log


def test_a_required_item_that_misses_once(serve, fails):
    site = serve(shop() | {"/1": "<p>Sold out"})
    assert f"{site.url}/1" in fails(RULE.format(site.url, 'Required="True"')).log


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('ITEM_PIPELINES={"mine.Pipeline": 1}', "ZeroDivisionError"),
        ('ITEM_PIPELINES={"mine.ClosingPipeline": 1}', "ZeroDivisionError"),
        ('SPIDER_MIDDLEWARES={"mine.Middleware": 1}', "ZeroDivisionError"),
        ('SPIDER_MIDDLEWARES={"mine.Closer": 1}', "stopped (enough)"),
        ("CLOSESPIDER_PAGECOUNT=4", "stopped (closespider_pagecount)"),
    ],
)
def test_a_crash_or_an_early_close(serve, fails, setting, cause):
    log = fails(RULE.format(serve(shop(100)).url, ""), "-s", setting).log
    assert any(line.startswith("failed:") and cause in line for line in log.splitlines()), log


@pytest.mark.parametrize(("allowed", "code"), [(1, 1), (2, 0)])
def test_max_errors_sets_the_exit_code_and_hides_no_error(serve, crawl, tmp_path, allowed, code):
    (tmp_path / "mine.py").write_text(COMPONENTS)
    site = serve(shop() | {"/2": Reply("", 503)})
    run = crawl(
        RULE.format(site.url, ""), f"-sWDM_MAX_ERRORS={allowed}", '-sDOWNLOADER_MIDDLEWARES={"mine.Downloader": 1}'
    )
    assert [error["reason"] for error in run.errors] == [
        "ZeroDivisionError: division by zero",
        "HTTP 503 Service Unavailable",
    ]
    assert (run.code, (tmp_path / "out.json").exists()) == (code, True)


def test_ctrl_c_keeps_the_old_file_and_writes_what_there_is(serve, tmp_path):
    reached, interrupted = threading.Event(), threading.Event()

    def held(request):
        reached.set()
        interrupted.wait(60)
        return "<h1>Page</h1>"

    site = serve(shop(500) | {"/20": held})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url, ""))
    (tmp_path / "out.json").write_text(OLD)
    arguments = [BIN / "wiccap", "run", "rule.xml", "-aout=out.json", "-sCONCURRENT_REQUESTS=1", *QUICK]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGINT)
        interrupted.set()
        log = process.communicate(timeout=60)[1]
    assert (process.returncode, (tmp_path / "out.json").read_text()) == (1, OLD), log
    partial = json.loads((tmp_path / "out.partial.json").read_text())["T"]
    assert partial["R"][:15] == [{"n": str(n), "v": "Page"} for n in range(15)]
    assert "stopped (shutdown)" in partial["_errors"][0]["reason"]
    assert "Traceback" not in log
