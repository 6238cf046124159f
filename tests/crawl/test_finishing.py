"""Finishing a run: its order, runs that overlap, damaged state and full disks."""

import gzip
import json
import resource
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from support.priced_shop import PricedShop

LISTENERS = """
import json
from pathlib import Path
from scrapy import signals
from spidermon import Monitor, MonitorSuite
from wiccap_scrapy import WdmSpider

def note(moment, stats):
    files = {name: Path(name).read_text() for name in ("out.json", "x.jsonl", "changes.jsonl", "result.json")}
    Path(f"{moment}.seen").write_text(json.dumps([files, stats["wdm/exit_code"], stats["wdm/changes/changed"]]))

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.stats = crawler.stats
        for name in ("spider_closed", "feed_slot_closed", "feed_exporter_closed"):
            crawler.signals.connect(getattr(self, name), getattr(signals, name))
        return self

    def spider_closed(self):
        note("spider_closed", self.stats.get_stats())

    def feed_slot_closed(self, slot):
        note(f"closed {slot.uri}", self.stats.get_stats())

    def feed_exporter_closed(self):
        note("feed_exporter_closed", self.stats.get_stats())

WdmSpider.closed = lambda self, reason: note("closed", self.crawler.stats.get_stats())

class Watch(Monitor):
    def test_stats(self):
        note("spidermon", self.data.stats)

class Suite(MonitorSuite):
    monitors = [Watch]
"""
UPLOADER = """
from pathlib import Path
from scrapy import signals

class Uploader:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.stats = crawler.stats
        crawler.signals.connect(self.upload, signals.feed_slot_closed)
        return self

    def upload(self, slot):
        Path("uploads", slot.uri).write_text(Path(slot.uri).read_text())
        print("at the end" if self.stats.get_value("wdm/pages") else "at once")
"""
ALL_OUTPUTS = ("-Ox.jsonl", "-achanges=changes.jsonl", "-sWDM_RESULT_FILE=result.json")


@pytest.fixture
def shop(serve, tmp_path):
    return PricedShop(serve, tmp_path)


def test_other_components_hear_of_the_end_when_all_is_in_place(shop):
    shop.run(*ALL_OUTPUTS)
    (shop.folder / "mine.py").write_text(LISTENERS)
    shop.price = 2
    extensions = {"mine.Listener": 1, "spidermon.contrib.scrapy.extensions.Spidermon": 2}
    spidermon = ("-sSPIDERMON_ENABLED=True", "-sSPIDERMON_SPIDER_CLOSE_MONITORS=mine.Suite")
    done = shop.run(*ALL_OUTPUTS, f"-sEXTENSIONS={json.dumps(extensions)}", *spidermon)
    assert (done.returncode, shop.prices("x.jsonl")) == (0, [2] * 4), done.stderr
    files = {name: (shop.folder / name).read_text() for name in ("out.json", "x.jsonl", "changes.jsonl", "result.json")}
    seen = {path.stem: json.loads(path.read_text()) for path in shop.folder.glob("*.seen")}
    moments = ("closed", "spider_closed", "closed x.jsonl", "feed_exporter_closed", "spidermon")
    assert seen == {moment: [files, 0, 4] for moment in moments}


def test_batches_are_all_listed_and_announced_when_they_are_in_place(shop):
    (shop.folder / "mine.py").write_text(UPLOADER)
    batches = [f"b{n}.jsonl" for n in (1, 2, 3, 4)]
    settings = ("-sFEED_EXPORT_BATCH_ITEM_COUNT=1", '-sEXTENSIONS={"mine.Uploader": 1}')
    arguments = ("-Ob%(batch_id)d.jsonl", "-sWDM_RESULT_FILE=result.json", *settings)

    (shop.folder / "uploads").mkdir()
    for shop.price, moment in [(2, "at once"), (3, "at the end")]:
        done = shop.run(*arguments)
        assert (done.returncode, done.stdout.splitlines()) == (0, [moment] * 4), done.stderr
        assert [shop.prices(f"uploads/{name}") for name in batches] == [[shop.price]] * 4
        files = json.loads(shop.files()["result.json"])["files"]
        assert files == [str(shop.folder / name) for name in ("out.json", *batches)]


def test_a_component_that_fails_on_hearing_of_the_end_still_fails_the_run(shop):
    (shop.folder / "mine.py").write_text(LISTENERS)  # It reads files that this run does not write.
    done = shop.run("-sWDM_RESULT_FILE=result.json", '-sEXTENSIONS={"mine.Listener": 1}')
    assert (done.returncode, json.loads(shop.files()["result.json"])["status"]) == (1, "failed")


@pytest.mark.parametrize("is_first_run", [True, False])
def test_runs_that_overlap_each_give_their_whole_output(serve, tmp_path, is_first_run):
    shop = PricedShop(serve, tmp_path, pages=2)
    arguments = ("-Ox.jsonl", "-sCONCURRENT_REQUESTS=1")
    if not is_first_run:
        shop.run(*arguments)
    runs = []
    for shop.price in (2, 3):
        reached, may_end = threading.Event(), threading.Event()

        def hold_the_last(request, reached=reached, may_end=may_end):
            if request.path == "/good/7":
                reached.set()
                may_end.wait(60)

        shop.on_request = hold_the_last
        runs.append((shop.price, may_end, shop.start(*arguments, stderr=subprocess.DEVNULL)))
        assert reached.wait(60)
    for price, may_end, process in runs:
        may_end.set()
        assert (process.wait(60), shop.prices(), shop.prices("x.jsonl")) == (0, [price] * 8, [price] * 8)
    assert sorted(name for name in shop.files() if "/" not in name) == ["out.json", "rule.xml", "x.jsonl"]


def damage_a_page(state):
    with state.open("r+b") as file:
        file.seek(4096)  # The table of Records begins on the second page.
        file.write(b"\xff" * 4096)


def damage_an_entry(state):
    with closing(sqlite3.connect(state)) as db, db:
        db.execute("UPDATE records SET entry = substr(entry, 2)")


@pytest.mark.parametrize("damage", [damage_a_page, damage_an_entry])
def test_a_damaged_state_is_named_and_never_makes_an_old_crawl_pass_as_new(shop, damage):
    arguments = ("-achanges=changes.jsonl", "-sJOBDIR=job")
    shop.run(*arguments)
    [state] = shop.folder.rglob("changes.sqlite")
    damage(state)
    shop.price = 2
    done = shop.run(*arguments)
    assert (done.returncode > 0, shop.prices()) == (True, [1] * 4)
    assert str(state.relative_to(shop.folder)) in done.stderr and "delete it" in done.stderr
    state.unlink()
    shop.price = 3
    assert (shop.run(*arguments).returncode, shop.prices()) == (0, [3] * 4)


@pytest.mark.slow
def test_a_long_finish_is_silent(serve, crawl, tmp_path):
    items = "".join(f'<Item Name="v{n}"/>' for n in range(8))
    site = serve({"/": "".join(f"<li>Good {n}</li>" for n in range(15_000))})
    rule = f'<Wiccap Name="T" Url="{site.url}/"><Region Name="L"><Record Name="R" Css="li" Key="v0">{items}</Record></Region></Wiccap>'
    done = crawl(rule, "-achanges=changes.jsonl", "-sLOG_ENABLED=False")
    assert (done.code, done.log, (tmp_path / "changes.jsonl").read_text().count("\n")) == (0, "", 15_000)


LONG_ITEMS = """
class Pad:
    def process_item(self, item):
        return item | {"{name}": "x" * 20_000}
"""


@pytest.mark.parametrize(
    ("option", "field", "place"),
    [
        ("-Ox.jsonl", "_pad", "x.jsonl"),
        ("-ox.jsonl", "_pad", "x.jsonl"),
        pytest.param("-Ox.csv", "_pad", "x.csv", marks=pytest.mark.slow),
        pytest.param("-Ox.jsonl", "pad", "the tree's temporary file", marks=pytest.mark.slow),
        pytest.param("-Oftp://{host}/x.jsonl", "_pad", "a feed's temporary file", marks=pytest.mark.slow),
    ],
)
def test_a_full_disk_stops_the_crawl_at_once_with_one_message(serve, tmp_path, option, field, place):
    shop = PricedShop(serve, tmp_path, length=300)
    (tmp_path / "mine.py").write_text(LONG_ITEMS.replace("{name}", field))
    old = {"out.json": b"{}", "x.jsonl": b'{"price": 0}\n'}
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    option = option.format(host=shop.site.url.removeprefix("http://"))  # Nothing is uploaded, so any server will do.
    padding = '-sITEM_PIPELINES={"mine.Pad": 1}'
    process = shop.start(option, padding, cold=True, preexec_fn=limit_files, stderr=subprocess.PIPE, text=True)
    log = process.communicate(timeout=100)[1]
    [failure] = [line for line in log.splitlines() if line.startswith("failed:")]
    assert (process.returncode, place in failure, "Traceback" in log) == (1, True, False), log
    assert len(shop.site.targets) < 150
    assert shop.files()["out.json"] == old["out.json"] and not list(tmp_path.glob(".wiccap.*"))
    assert shop.prices("x.jsonl") == ([0, *[1] * 7] if option == "-ox.jsonl" else [0])


@pytest.mark.slow
def test_appended_and_compressed_feeds_with_a_reactor_that_is_not_asyncio(shop):
    gzipped = {"format": "jsonl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}
    feeds = {"added.gz": gzipped, "whole.gz": gzipped | {"overwrite": True}, "x.csv": {"format": "csv"}}
    for shop.price in (1, 2):
        settings = (f"-sFEEDS={json.dumps(feeds)}", "-sTWISTED_REACTOR=twisted.internet.selectreactor.SelectReactor")
        done = shop.run(*settings, cold=True)
        assert done.returncode == 0, done.stderr
    files = shop.files()
    prices = {
        name: [json.loads(line)["price"] for line in gzip.decompress(files[name]).splitlines()]
        for name in ("added.gz", "whole.gz")
    }
    assert prices == {"added.gz": [1] * 4 + [2] * 4, "whole.gz": [2] * 4}
    assert [line.split(b",")[1] for line in files["x.csv"].splitlines()] == [
        b"price",
        *[b"1"] * 4,
        b"price",
        *[b"2"] * 4,
    ]


def test_a_torn_line_does_not_swallow_the_next_item(shop):
    (shop.folder / "x.jsonl").write_text('{"price": ')
    assert shop.run("-ox.jsonl").returncode == 0
    torn, *lines = (shop.folder / "x.jsonl").read_text().splitlines()
    assert (torn, [json.loads(line)["price"] for line in lines]) == ('{"price": ', [1] * 4)


def test_a_result_that_cannot_be_written_keeps_the_old_files_and_a_later_delivery_says_how_old_it_is(shop):
    shop.run(*ALL_OUTPUTS)
    shop.price = 2
    done = shop.run(*ALL_OUTPUTS, "-sJOBDIR=job", "-sWDM_RESULT_FILE=rule.xml/result.json")
    assert (done.returncode, shop.prices(), shop.prices("x.jsonl")) == (1, [1] * 4, [1] * 4)
    assert done.stderr.count("Can't write WDM_RESULT_FILE") == 1
    shop.price = 3
    assert (shop.run(*ALL_OUTPUTS, "-sJOBDIR=job").returncode, shop.prices()) == (0, [2] * 4)
    assert "Nothing was fetched" in json.loads(shop.files()["result.json"])["warnings"][0]
