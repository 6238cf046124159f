"""A run is killed, or its writes fail, at each step of finishing. Python's audit events show the steps."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from support.priced_shop import PricedShop

SABOTEUR = """
import errno, os, resource, signal, sys
from scrapy import signals

class Saboteur:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.fault, self.steps_left = crawler.settings["FAULT"], crawler.settings.getint("STEP")
        crawler.signals.connect(self.begin, signals.spider_idle)
        return self

    def begin(self):
        sys.addaudithook(self.count)

    def count(self, event, arguments):
        is_write = event == "open" and arguments[1] == "w"
        if event in ("os.rename", "sqlite3.connect") or (is_write and self.fault != "kill"):
            self.steps_left -= 1
            if self.steps_left == 0:
                os.write(1, b"struck")
                getattr(self, self.fault)()

    def kill(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def error(self):
        raise OSError(errno.EIO, "Input/output error")

    def full(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""
FEEDS = {"x.jsonl": {"format": "jsonl", "overwrite": True}, "added.jsonl": {"format": "jsonl"}}
OUTPUTS = (f"-sFEEDS={json.dumps(FEEDS)}", "-achanges=changes.jsonl", "-sWDM_RESULT_FILE=result.json", "-sJOBDIR=job")
OLD = {"tree": [1, 1], "feed": [1, 1], "added": [1, 1], "changes": ["added"] * 2, "state": [1, 1]}
NEW = {"tree": [2, 2], "feed": [2, 2], "added": [1, 1, 2, 2], "changes": ["changed"] * 2, "state": [2, 2]}


def outputs_of(shop):
    with closing(sqlite3.connect(next(shop.folder.rglob("changes.sqlite")))) as db:
        state = [json.loads(entry)[1]["price"] for (entry,) in db.execute("SELECT entry FROM records")]
    changes = [json.loads(line)["change"] for line in (shop.folder / "changes.jsonl").read_text().splitlines()]
    feeds = {"feed": shop.prices("x.jsonl"), "added": shop.prices("added.jsonl")}
    return {"tree": shop.prices(), **feeds, "changes": changes, "state": state}


def sabotaged_runs(shop, fault, steps, *arguments):
    """Yields a run for each step until there is none left. All begin from the folder as it is now."""
    (shop.folder / "saboteur.py").write_text(SABOTEUR)
    before = shop.folder
    for step in steps:
        shop.folder = shutil.copytree(before, before.with_name(f"step-{step}"))
        done = shop.run(*arguments, '-sEXTENSIONS={"saboteur.Saboteur": 1}', f"-sFAULT={fault}", f"-sSTEP={step}")
        if "struck" not in done.stdout:
            assert step > 5
            return
        yield done


@pytest.fixture
def shop(serve, tmp_path):
    (tmp_path / "before").mkdir()
    return PricedShop(serve, tmp_path / "before", length=2)


def every_step(fault):
    return pytest.param(fault, count(1), marks=pytest.mark.slow, id=f"{fault}-everywhere")


@pytest.mark.parametrize(
    ("fault", "steps"), [("kill", [4]), ("error", [10]), *map(every_step, ["kill", "error", "full"])]
)
def test_the_outputs_are_the_old_or_the_new_and_the_next_run_ends_the_matter(shop, fault, steps):
    assert shop.run(*OUTPUTS).returncode == 0
    shop.price, old_result = 2, shop.files()["result.json"]
    for done in sabotaged_runs(shop, fault, steps, *OUTPUTS):
        found, result = outputs_of(shop), shop.files()["result.json"]
        if fault == "kill":
            assert done.returncode == -signal.SIGKILL
            assert all(value in (OLD[name], NEW[name]) for name, value in found.items())
            assert found == NEW or (found["state"], result) == (OLD["state"], old_result)
        else:
            assert found in ([NEW] if done.returncode == 0 else [OLD, NEW]), done.stderr
            assert "Traceback" not in done.stderr, done.stderr
        if done.returncode:
            mending = shop.run(*OUTPUTS)
            assert (mending.returncode, outputs_of(shop)) == (0, NEW), done.stderr + mending.stderr
        assert not [name for name in shop.files() if ".wiccap." in name or "partial" in name]


@pytest.mark.slow
def test_no_kill_of_an_incomplete_run_loses_the_last_complete_files(shop):
    assert shop.run("-Ox.jsonl").returncode == 0
    shop.price, shop.down = 2, ["/good/0"]
    for _ in sabotaged_runs(shop, "kill", count(1), "-Ox.jsonl"):
        assert shop.run("-Ox.jsonl").returncode == 1
        assert shop.prices("out.last-good.json") == shop.prices("x.last-good.jsonl") == [1, 1]
