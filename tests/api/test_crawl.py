"""`wiccap.crawl`, with real crawls."""

import asyncio
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from scrapy.settings import Settings

import wiccap_scrapy as wiccap
from support import Reply, wait_for

OWN_CODE = """
import dataclasses, scrapy, wiccap_scrapy as wiccap
MARK = "!"
class Tea(scrapy.Item):
    name, details = scrapy.Field(), scrapy.Field()
@dataclasses.dataclass
class Details:
    origin: str
    def mark(self):
        return MARK
class Marking:
    def process_item(self, item):
        print("noise")
        if isinstance(item, Tea):
            item["name"] += MARK
        return item
settings = QUICK | {"ITEM_PIPELINES": {"__main__.Marking": 1}, "WDM_ITEM_CLASSES": {"Tea": Tea, "details": Details}}
result = wiccap.crawl(RULE, settings)
assert result.ok and result.items[1] == Tea(name="Assam!", details=Details("India")), result.items
assert type(result.items[1]) is Tea and result.tree["Shop"]["Teas"][0]["name"] == "Assam!"
MARK = "?"
assert result.items[1]["details"].mark() == "?"
"""


def prelude(shop):
    return f"RULE, QUICK = {shop.rule!r}, {shop.quick}\n"


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def test_a_crawl_inside_an_event_loop_gives_its_data_and_leaves_nothing(shop, capfd):
    async def cell():
        return wiccap.crawl(wiccap.parse_rule(shop.rule), settings=Settings(shop.quick), shelf=7, where=None)

    result = asyncio.run(cell())
    teas = [{"name": name, "details": {"origin": origin}} for name, origin in shop.origins.items()]
    assert result.tree == {"Shop": {"shelf": "7", "Teas": teas}}
    assert [item["name"] for item in result.items if "name" in item] == list(shop.origins)
    assert (result.ok, result.problems, result.warnings, result.files) == (True, (), (), ())
    assert result.stats["wdm/pages"] == 6 and shop.seen[0].path == "/robots.txt"
    assert list(Path().iterdir()) == [] and capfd.readouterr() == ("", "")


def test_a_projects_code_runs_and_its_files_are_left_alone(shop):
    Path("scrapy.cfg").write_text("[settings]\ndefault = own")
    Path("rules").mkdir()
    Path("rules/shop.xml").write_text(shop.rule)
    Path("own.py").write_text(f"""
globals().update({shop.quick})
WDM_RULES_DIRS, ITEM_PIPELINES = ["rules"], {{"own.Shouting": 1}}
FEEDS = {{"nightly.jsonl": {{"format": "jsonl"}}}}
JOBDIR, LOG_FILE, WDM_RESULT_FILE, WDM_STATE_DIR = "job", "nightly.log", "result.json", "state"
class Shouting:
    def process_item(self, item):
        return item | {{"name": item["name"].upper()}} if "name" in item else item
""")
    shop.pages["/tea/Oolong"] = Reply("", 404)
    starts = (f"{shop.url}/{path}" for path in ("", "gone"))
    with ThreadPoolExecutor() as threads:
        result = threads.submit(wiccap.crawl, "shop", start_urls=starts, rows="Tea", out=[Path("a.json")]).result()
    assert [item["name"] for item in result.items] == [name.upper() for name in shop.origins]
    assert not result.ok and len(result.tree["Shop"]) == 2
    assert {(each.code, each.node, each.url) for each in result.problems} == {
        (wiccap.Code.HTTP_STATUS, "Shop", f"{shop.url}/gone"),
        (wiccap.Code.HTTP_STATUS, "Shop/Teas/Tea/details", f"{shop.url}/tea/Oolong"),
    }
    assert [json.loads(path.read_text()) for path in result.files] == [result.tree]
    assert {path.name for path in Path().iterdir()} - {"__pycache__", ".wiccap.notes"} == {
        "scrapy.cfg",
        "rules",
        "own.py",
        "a.json",
    }


def test_a_script_with_no_guard_and_its_own_classes(shop):
    Path("script.py").write_text(prelude(shop) + "print('once')" + OWN_CODE)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "once\n"), done.stderr


def test_what_is_refused_before_scrapy_starts(shop):
    for arguments, message in [
        ({"rule": 7}, "Give a Rule"),
        ({"shelf": ["a", "b"]}, "shelf is of type list"),
        ({"start_urls": []}, "start_urls is empty"),
        ({"settings": {"LOCK": threading.Lock()}}, "can't be copied"),
        ({"settings": {"ITEM_PIPELINES": {"__main__.Absent": 1}}}, "does not exist"),
    ]:
        with pytest.raises(wiccap.BadUsage, match=message):
            wiccap.crawl(**{"rule": shop.rule} | arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"rule": "absent.xml"}, wiccap.RuleError, "No such rule"),
        ({"shelv": 1}, wiccap.BadUsage, "Did you mean shelf"),
        ({"settings": {"ITEM_PIPELINES": {"absent.Pipeline": 1}}}, wiccap.BadUsage, "No module named 'absent'"),
        ({"settings": {"EXTENSIONS": {lambda: os._exit(3): 1}}}, wiccap.WiccapError, "code 3"),
    ],
)
def test_a_crawl_that_cannot_start_raises(shop, arguments, error, message):
    with pytest.raises(error, match=message):
        wiccap.crawl(**{"rule": shop.rule} | arguments)
    assert shop.seen == []


@pytest.mark.slow
def test_a_subclass_and_a_secret(shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "quartz-2041")
    shop.pages["/"] = Reply("", 403)

    class Signing(wiccap.WdmSpider):
        rule = wiccap.parse_rule(
            '<Wiccap Name="S" Url="URL/?key={env:SHOP_KEY}"><Item Name="a" Css="h1"/></Wiccap>'.replace("URL", shop.url)
        )
        signature = ()

        def prepare_request(self, request):
            request.headers["X-Signature"] = "-".join(self.signature)
            return request

    result = wiccap.crawl(Signing, shop.quick, signature=["a", "b"])
    assert (shop.seen[-1].headers["X-Signature"], shop.seen[-1].query) == ("a-b", {"key": "quartz-2041"})
    assert not result.ok and wiccap.Code.START_FAILED in [each.code for each in result.problems]
    assert "quartz" not in repr([result, result.tree, result.items, [each.url for each in result.problems]])


@pytest.mark.slow
def test_a_module_that_crawls_as_it_is_imported_is_stopped(shop):
    Path("script.py").write_text(
        prelude(shop)
        + "import wiccap_scrapy\nclass P: pass\nwiccap_scrapy.crawl(RULE, {'ITEM_PIPELINES': {'script.P': 1}})"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "put the call under" in done.stderr, done.stderr


ENDLESS = """
import os, pathlib, wiccap_scrapy as wiccap
class Noting:
    def open_spider(self):
        pathlib.Path("pid").write_text(str(os.getpid()))
    def close_spider(self):
        pathlib.Path("closed").touch()
    def process_item(self, item):
        return item
def crawl():
    wiccap.crawl(RULE, QUICK | {"ITEM_PIPELINES": {Noting: 1}}, start_urls=[f"URL/?{n}" for n in range(20_000)])
"""


@pytest.mark.parametrize(
    ("call", "send", "number"),
    [
        ("crawl()", os.killpg, signal.SIGINT),
        pytest.param("crawl()", os.kill, signal.SIGINT, marks=pytest.mark.slow),
        pytest.param("crawl()", os.kill, signal.SIGKILL, marks=pytest.mark.slow),
        pytest.param(
            "import asyncio; asyncio.run(asyncio.to_thread(crawl))", os.killpg, signal.SIGINT, marks=pytest.mark.slow
        ),
    ],
)
def test_the_child_ends_with_its_caller(shop, call, send, number):
    reset = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script = prelude(shop) + reset + ENDLESS.replace("URL", shop.url) + call
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, stderr=subprocess.DEVNULL) as caller:
        try:
            wait_for(lambda: shop.targets)
            send(caller.pid, number)
            assert caller.wait(60) == -number
        finally:
            caller.kill()
    child = int(Path("pid").read_text())
    if number == signal.SIGKILL:
        wait_for(lambda: not is_alive(child))
    assert not is_alive(child) and len(shop.targets) < 20_000


@pytest.mark.slow
def test_in_a_notebook(shop, tmp_path, monkeypatch):
    from jupyter_client.manager import run_kernel

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    with run_kernel() as kernel:

        def run(code):
            reply = kernel.execute_interactive(code, timeout=120)["content"]
            assert reply["status"] == "ok", "\n".join(reply["traceback"])

        run(prelude(shop) + ENDLESS.replace("URL", shop.url))
        asked = kernel.execute("crawl()", stop_on_error=False)
        wait_for(lambda: shop.targets)
        kernel.parent.interrupt_kernel()
        reply = kernel.get_shell_msg(timeout=60)
        assert (reply["parent_header"]["msg_id"], reply["content"]["ename"]) == (asked, "KeyboardInterrupt")
        assert not is_alive(int(Path("pid").read_text()))
        run(OWN_CODE)


@pytest.mark.slow
def test_an_incremental_crawl_into_a_database(shop):
    rule = wiccap.parse_rule(shop.rule.replace('Css="li"', 'Css="li" Key="name"'))
    first = wiccap.crawl(rule, shop.quick, incremental=True)
    shop.seen.clear()
    second = wiccap.crawl(rule, shop.quick, incremental=True, db="sqlite:///shop.db")
    assert second.ok and second.tree == first.tree and shop.targets == ["/"]
    with closing(sqlite3.connect("shop.db")) as database:
        assert {name for (name,) in database.execute("SELECT name FROM Tea")} == set(shop.origins)
    shop.seen.clear()
    assert wiccap.crawl(rule, shop.quick, incremental=False).ok and len(shop.targets) == 6
