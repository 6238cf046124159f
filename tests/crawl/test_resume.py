"""With JOBDIR, the same command carries on from wherever the last one ended."""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing

import pytest

from support import QUICK, Reply, start
from wiccap_scrapy.journal.sqlite import FORMAT_VERSION

RULE = """<Wiccap Name="Shop" Url="{url}/list/1"><Param Name="q" Default="a"/>
  <Item Name="shop" Css="h1"/>
  <Region Name="All" Next="a.next"><Record Name="Thing" Css="li"><Item Name="name" Css="a"/>
    <Section Name="more" Follow="a"><Item Name="text" Css="p"/></Section>
  </Record></Region></Wiccap>"""


class Shop:
    """A paged list with detail pages. `on_request` is called with the number of each request."""

    def __init__(self, serve, folder, lists, length=20):
        self.lists, self.folder, self.length = lists, folder, length
        self.on_request = lambda number: None
        self.site = serve({"*": self.page})
        self.process = None
        (folder / "rule.xml").write_text(RULE.format(url=self.site.url))

    def page(self, request):
        self.on_request(len(self.site.targets))
        _, kind, name = request.path.split("/")
        if kind == "thing":
            return f"<p>{f'About {name}. ' * self.length}</p>"
        rows = "".join(f'<li><a href="/thing/{name}-{n}">Thing {name}-{n}</a></li>' for n in range(20))
        more = f'<a class="next" href="/list/{int(name) + 1}">Next</a>' * (int(name) < self.lists)
        return f"<h1>Shop</h1><ul>{rows}</ul>{more}"

    def start(self, *arguments, **options):
        settings = ("-s", "JOBDIR=job", "-s", "CONCURRENT_REQUESTS=4")
        command = ["wiccap", "run", "rule.xml", *QUICK, *settings, "-a", "out=out.json", *arguments]
        self.process = start(*command, cwd=self.folder, stderr=subprocess.PIPE, text=True, **options)
        return self.process

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        log = process.communicate(timeout=120)[1]
        return process.returncode, log

    def signal_at(self, moment, number=signal.SIGKILL, delay=0.0):
        sent = threading.Lock()

        def send(count):
            if count >= moment and sent.acquire(blocking=False):
                threading.Timer(delay, self.process.send_signal, [number]).start()
                time.sleep(0 if delay else 0.3)  # The run must not end before the signal comes.

        self.on_request = send

    def clean_run(self):
        """Its tree and its number of requests. It leaves no trace."""
        assert self.run()[0] == 0
        tree, count = self.tree, len(self.site.targets)
        (self.folder / "out.json").unlink()
        self.site.seen.clear()
        return tree, count

    @property
    def tree(self):
        return (self.folder / "out.json").read_bytes()

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


@pytest.mark.parametrize("kills", [5, pytest.param(20, marks=pytest.mark.slow)])
def test_many_kills_give_the_clean_tree_and_each_item_once(serve, tmp_path, kills):
    shop = Shop(serve, tmp_path, lists=2 * kills)
    clean, requests = shop.clean_run()
    chance = random.Random(7)
    feeds = ("-s", 'FEEDS={"added.jsonl": {"format": "jsonl"}, "whole.json": {"format": "json", "overwrite": true}}')
    for moment in sorted(chance.sample(range(1, requests - 60), kills)):
        shop.signal_at(moment, delay=chance.uniform(0.001, 0.02))
        assert shop.run(*feeds)[0] == -signal.SIGKILL
        assert not (tmp_path / "out.json").exists()
    shop.on_request = lambda number: None
    code, log = shop.run(*feeds)
    assert (code, shop.tree) == (0, clean), log
    assert requests < len(shop.site.targets) < 1.2 * requests
    assert shop.lines("added.jsonl") == json.loads((tmp_path / "whole.json").read_text())
    names = [thing["name"] for thing in json.loads(clean)["Shop"]["All"]]
    assert [item["name"] for item in shop.lines("added.jsonl")[1:]] == names


def test_ctrl_c_keeps_the_last_good_files_and_the_run_goes_on(serve, tmp_path):
    shop = Shop(serve, tmp_path, lists=3)
    assert shop.run("-o", "log.jsonl")[0] == 0
    clean, items, requests = shop.tree, shop.lines("log.jsonl"), len(shop.site.targets)
    shop.signal_at(requests + 20, signal.SIGINT)
    code, log = shop.run("-o", "log.jsonl")
    assert (code, shop.tree, shop.lines("log.jsonl")) == (1, clean, items), log
    assert (tmp_path / "out.partial.json").exists()
    code, log = shop.run("-o", "log.jsonl")
    assert (code, shop.tree, shop.lines("log.jsonl")) == (0, clean, items * 2), log
    assert "Resuming" in log and not (tmp_path / "out.partial.json").exists()
    assert 2 * requests <= len(shop.site.targets) <= 2 * requests + 8


@pytest.mark.parametrize("limit", [60_000, 400_000])
def test_a_full_disk_fails_the_run_and_loses_nothing(serve, tmp_path, limit):
    shop = Shop(serve, tmp_path, lists=4, length=600)
    clean, requests = shop.clean_run()
    code, log = shop.run(cold=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert code == 1 and "make room" in log.lower() and not (tmp_path / "out.json").exists(), log
    assert "Traceback" not in log
    code, log = shop.run()
    assert (code, shop.tree) == (0, clean), log
    assert len(shop.site.targets) <= requests + 8


def test_a_tree_that_could_not_be_written_is_written_later_without_a_fetch(serve, tmp_path):
    shop = Shop(serve, tmp_path, lists=1)
    clean, requests = shop.clean_run()
    shop.on_request = lambda number: (tmp_path / "out.json").mkdir(exist_ok=True)
    assert shop.run()[0] == 1
    (tmp_path / "out.json").rmdir()
    assert (shop.run()[0], shop.tree, len(shop.site.targets)) == (0, clean, requests)


def test_another_crawl_or_a_later_format_is_refused_and_the_folder_survives(serve, tmp_path):
    shop = Shop(serve, tmp_path, lists=1)
    shop.signal_at(10)
    shop.run()
    rule, before = (tmp_path / "rule.xml").read_text(), len(shop.site.seen)

    code, log = shop.run("-a", "q=b")
    assert code == 2 and "other arguments" in log
    (tmp_path / "rule.xml").write_text(rule.replace('Css="p"', 'Css="div"'))
    code, log = shop.run()
    assert code == 2 and "another rule" in log
    (tmp_path / "rule.xml").write_text(f"<!-- Only a comment is new. -->\n{rule}")
    for version, expected in ((FORMAT_VERSION + 1, 2), (FORMAT_VERSION, 0)):
        assert len(shop.site.seen) <= before + 4  # Those that were under way at the kill.
        with closing(sqlite3.connect(tmp_path / "job/wdm.sqlite")) as journal:
            journal.execute(f"PRAGMA user_version = {version}")
        code, log = shop.run()
        assert code == expected and ("later release" if expected else "Resuming") in log, log


def test_a_second_process_on_the_folder_is_refused(serve, tmp_path):
    shop = Shop(serve, tmp_path, lists=1)
    has_begun, may_go_on = threading.Event(), threading.Event()
    shop.on_request = lambda number: (has_begun.set(), may_go_on.wait(50))
    first = shop.start()
    assert has_begun.wait(50)
    code, log = shop.run()
    may_go_on.set()
    first.communicate(timeout=50)
    assert code == 2 and "Another process" in log
    assert first.returncode == 0 and len(json.loads(shop.tree)["Shop"]["All"]) == 20


def test_a_resumed_run_sends_the_secret_of_the_day_and_stores_none(serve, tmp_path):
    shop = Shop(serve, tmp_path, lists=1)
    rule = (tmp_path / "rule.xml").read_text()
    link = '<Mapping><Link Type="Dynamic"><Locator Type="ByPath" Css="a" Attr="href"/><Header Name="X-Key">{env:KEY}</Header></Link></Mapping>'
    (tmp_path / "rule.xml").write_text(rule.replace(' Follow="a">', f">{link}"))
    page = shop.page
    shop.site.pages["*"] = lambda seen: (
        page(seen) if "list" in seen.path or "quartz" in seen.headers["X-Key"] else Reply("", 403)
    )
    shop.signal_at(10)
    assert shop.run(env=os.environ | {"KEY": "quartz-one"})[0] == -signal.SIGKILL
    assert not any(b"quartz" in file.read_bytes() for file in (tmp_path / "job").iterdir())
    code, log = shop.run(env=os.environ | {"KEY": "quartz-two"})
    assert code == 0 and shop.site.seen[-1].headers["X-Key"] == "quartz-two", log
