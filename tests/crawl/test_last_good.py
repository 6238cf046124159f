"""The last good data survives outages, incomplete runs and Scrapy's commands that only look at pages."""

import json

import pytest

from support import command
from support.priced_shop import PricedShop

FEED = "-Ox.jsonl"
NO_DRIFT = "-sWDM_DRIFT_ENABLED=False"


def details(count):
    return [f"/good/{n}" for n in range(count)]


@pytest.fixture
def shop(serve, tmp_path):
    return PricedShop(serve, tmp_path)


def test_an_outage_fails_a_first_run_and_keeps_the_files_of_a_good_one(shop):
    shop.down = details(4)
    first = shop.run(FEED, NO_DRIFT)
    assert (first.returncode, "out.json" in shop.files()) == (1, False), first.stderr
    shop.down = ()
    assert shop.run(FEED, NO_DRIFT).returncode == 0
    shop.down = details(4)
    done = shop.run(FEED, NO_DRIFT, "-sJOBDIR=job")
    assert (done.returncode, shop.prices(), shop.prices("x.jsonl")) == (1, [1] * 4, [1] * 4)
    assert "Shop/Goods/Good/price" in done.stderr and "4 of its 4 pages could not be fetched" in done.stderr
    shop.down, shop.price = (), 2
    assert (shop.run(FEED, NO_DRIFT, "-sJOBDIR=job").returncode, shop.prices()) == (0, [2] * 4)


def test_failed_fetches_count_for_drift_but_ask_for_no_repair(serve, tmp_path):
    shop = PricedShop(serve, tmp_path, pages=10)
    assert shop.run().returncode == 0
    for shop.down in (details(12), ["/list/3"]):
        done = shop.run("-sWDM_RESULT_FILE=result.json")
        assert (done.returncode, shop.prices()) == (1, [1] * 40), done.stderr
        assert json.loads(shop.files()["result.json"])["failure_codes"] == ["outage"]
        assert "wiccap accept" not in done.stderr
    shop.down = details(1)
    assert "Incomplete: " in shop.run().stderr


def test_the_last_complete_files_are_kept_until_the_next_complete_run(shop):
    # This feed does not show that it is incomplete.
    feeds = "-sFEEDS=" + json.dumps({"x.jsonl": {"format": "jsonl", "overwrite": True, "fields": ["price"]}})
    shop.down = details(1)
    for _ in range(2):
        assert shop.run(feeds).returncode == 1
    assert not [name for name in shop.files() if "last-good" in name]

    shop.price = 2
    assert shop.run(feeds, "-sWDM_MAX_ERRORS=1").returncode == 0
    for shop.price in (3, 4):
        done = shop.run(feeds)
        assert done.returncode == 1 and "kept as out.last-good.json" in done.stderr
        assert shop.prices() == shop.prices("x.jsonl") == [None, *[shop.price] * 3]
        assert shop.prices("out.last-good.json") == shop.prices("x.last-good.jsonl") == [None, 2, 2, 2]

    shop.down = ()
    assert shop.run(feeds).returncode == 0
    assert sorted(name for name in shop.files() if "/" not in name) == ["out.json", "rule.xml", "x.jsonl"]


@pytest.mark.parametrize("was_complete", [True, False])
def test_files_with_no_notes_are_judged_by_the_errors_in_them(shop, was_complete):
    names = ["out.json", "out.xml", "x.json", "x.jsonl", "x.csv", "x.xml"]
    arguments = ["-aout=out.json,out.xml", *(f"-O{name}" for name in names[2:])]
    shop.down = () if was_complete else details(1)
    shop.run(*arguments)
    (shop.folder / ".wiccap.notes").unlink(missing_ok=True)  # The first release wrote none.
    old = shop.files()
    shop.down, shop.price = details(1), 2
    assert shop.run(*arguments).returncode == 1
    copies = {name.replace(".last-good", ""): held for name, held in shop.files().items() if "last-good" in name}
    assert copies == ({name: old[name] for name in names} if was_complete else {})


SPIDER = '''
from wiccap_scrapy import WdmSpider

class Shop(WdmSpider):
    name, rule, out, changes = "shop", "rule.xml", "out.json", "changes.jsonl"

    def extra(self, response):
        """
        @url {url}
        @returns items 0 0
        """
'''
SETTINGS = """
SPIDER_MODULES = ["shop"]
COMMANDS_MODULE = "wiccap_scrapy.commands"
AUTOTHROTTLE_ENABLED = False
TELNETCONSOLE_ENABLED = False
JOBDIR, WDM_RESULT_FILE = "job", "result.json"
FEEDS = {"x.json": {"format": "json", "overwrite": True}, "log.csv": {"format": "csv"}}
"""


def test_commands_that_only_look_touch_no_file_and_no_state(shop):
    url = f"{shop.site.url}/list/1"
    (shop.folder / "shop.py").write_text(SPIDER.format(url=url))
    (shop.folder / "settings.py").write_text(SETTINGS)
    (shop.folder / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    assert command("scrapy", "crawl", "shop", cwd=shop.folder).returncode == 0
    shop.price, before = 2, shop.files()
    for arguments, shown in [
        (("parse", "--spider=shop", "-d", "3", "--pipelines", url), "Good 3"),
        (("fetch", "--spider=shop", url), "Good 3"),
        (("check", "shop"), "Ran 1 contract"),
        (("shell", "--spider=shop", "-c", "response.text", url), "Good 3"),
    ]:
        done = command("scrapy", *arguments, cwd=shop.folder, timeout=60)
        assert shop.files() == before, arguments
        assert (done.returncode, shown in done.stdout + done.stderr) == (0, True), done.stderr
