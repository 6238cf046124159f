"""`-a changes=` through real crawls."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from support import QUICK, Reply, command

SHOP = """<Wiccap Name="Shop" Url="{url}/"><Region Name="Goods" Next="a.next">
<Record Name="Good" Css="li" Key="name"><Item Name="name" Css="b"/><Item Name="price" Css="i" As="Integer"/>{more}</Record>
</Region></Wiccap>"""
DETAILS = '<Section Name="details" Follow="a"><Item Name="stock" Css="p"/></Section>'


def goods(**prices):
    return "".join(f'<li><b>{name}</b><i>{price}</i><a href="/{name}">more</a></li>' for name, price in prices.items())


def brief(lines):
    return [(line["change"], line["key"]["name"], *filter(None, [line.get("fields")])) for line in lines]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Shop:
    def __init__(self, site, folder):
        self.site, self.pages, self.folder = site, site.pages, folder
        self.write_rule()

    def write_rule(self, more=""):
        (self.folder / "shop.xml").write_text(SHOP.format(url=self.site.url, more=more))

    def run(self, *arguments, code=0, changes="changes.jsonl", env=None):
        done = command(
            "wiccap", "run", "shop.xml", *QUICK, "-a", f"changes={changes}", *arguments, cwd=self.folder, env=env
        )
        self.log = done.stderr
        assert done.returncode == code, self.log
        return None if code else brief(lines_of(self.folder / changes))

    @property
    def state(self):
        (path,) = self.folder.glob(".wiccap/state/*/changes.sqlite")
        return path


@pytest.fixture
def shop(serve, tmp_path):
    return Shop(serve({"/": goods(Mug=4, Jug=6)}), tmp_path)


def test_case_20_a_reordered_list_with_one_new_price_is_one_change(shop):
    assert shop.run("-a", "out=1.json", changes="day/1.jsonl") == [("added", "Mug"), ("added", "Jug")]
    shop.pages["/"] = goods(Jug=6, Mug=5)
    shop.run("-a", "out=2.xml", "-s", "WDM_RESULT_FILE=result.json", changes="day/2.jsonl")
    assert lines_of(shop.folder / "day/2.jsonl") == [
        {
            "change": "changed",
            "path": "Shop/Goods/Good",
            "key": {"name": "Mug"},
            "parents": [],
            "fields": {"price": {"old": 4, "new": 5}},
            "record": {"name": "Mug", "price": 5},
        }
    ]
    assert "Changes: 0 added, 1 changed, 0 removed." in shop.log
    counts = json.loads((shop.folder / "result.json").read_text())["counts"]
    assert [counts[f"changes/{kind}"] for kind in ("added", "changed", "removed")] == [0, 1, 0]
    diff = command("wiccap", "diff", "1.json", "2.xml", "--rule", "shop.xml", cwd=shop.folder)
    assert (diff.returncode, diff.stdout) == (0, (shop.folder / "day/2.jsonl").read_text())


def test_a_run_that_is_not_good_holds_its_changes_back_and_a_resume_gives_them(shop):
    shop.write_rule(DETAILS)
    shop.pages |= {"/": goods(Mug=4, Jug=6) + '<a class="next" href="/2">', "/2": goods(Cup=1), "*": "<p>in stock"}
    first = shop.run()
    shop.pages["/"] = shop.pages["/"].replace(">4<", ">5<")
    cup, shop.pages["/2"] = shop.pages["/2"], Reply(status=500)
    shop.run(code=1)
    assert brief(lines_of(shop.folder / "changes.jsonl")) == first
    expected = [("changed", "Mug", {"price": {"old": 4, "new": 5}})]
    assert brief(lines_of(shop.folder / "changes.partial.jsonl")) == expected

    shop.pages["/2"] = cup
    shop.run("-s", "JOBDIR=job", "-s", "CLOSESPIDER_PAGECOUNT=2", "-s", "CONCURRENT_REQUESTS=1", code=1)
    assert brief(lines_of(shop.folder / "changes.partial.jsonl")) in ([], expected)
    stopped = (shop.folder / "job").rename(shop.folder / "stopped")
    for _ in range(2):  # The second time is as after a kill between advancing the state and emptying the JOBDIR.
        shutil.copytree(stopped, shop.folder / "job", dirs_exist_ok=True)
        assert shop.run("-s", "JOBDIR=job") == expected
        assert "Resuming" in shop.log
    assert not (shop.folder / "changes.partial.jsonl").exists()


PIPELINE = """
import datetime
from scrapy.exceptions import DropItem

class Tidy:
    def process_item(self, item):
        if item["price"] is None:
            raise DropItem("no price")
        details = {"stock": item["details"]["stock"] or "none"}
        return {"name": item["name"].lower(), "price": item["price"], "details": details, "on": datetime.date(2026, 1, 2)}
"""


def test_allowed_errors_are_no_changes_even_if_a_pipeline_hides_them(shop):
    shop.write_rule(DETAILS)
    (shop.folder / "tidy.py").write_text(PIPELINE)
    options = ("-O", "items.csv", "-s", 'ITEM_PIPELINES={"tidy.Tidy": 1}', "-s", "WDM_MAX_ERRORS=5")
    run = lambda: shop.run(*options, env={"PYTHONPATH": str(shop.folder)})  # noqa: E731
    shop.pages["*"] = "<p>in stock"
    assert run() == [("added", "mug"), ("added", "jug")]
    assert lines_of(shop.folder / "changes.jsonl")[0]["record"]["on"] == "2026-01-02"
    assert not (shop.folder / "output").exists()
    shop.pages |= {"/": goods(Mug=4, Jug="ask"), "/Mug": Reply(status=500)}
    assert run() == []
    assert "had errors that are not in the items" in shop.log
    shop.pages |= {"/": goods(Jug=6)}
    assert run() == [("removed", "mug")]


def test_of_two_runs_at_once_only_one_advances_the_state(shop):
    def overtaken(request):
        shop.pages["/"] = goods(Mug=5)
        inner.append(shop.run())
        return goods(Mug=4)

    inner = []
    shop.pages["/"] = overtaken
    shop.run(code=1)
    assert "Another run advanced" in shop.log
    assert inner == [[("added", "Mug")]]
    assert [line["record"]["price"] for line in lines_of(shop.folder / "changes.jsonl")] == [5]


def test_the_state_waits_for_the_file_and_holds_no_secret(shop):
    def block_the_file(request):
        (shop.folder / "changes.jsonl").mkdir()
        return goods(Mug=4)

    rule = shop.folder / "shop.xml"
    rule.write_text(rule.read_text().replace('/">', '/?token={env:TOKEN}">', 1))
    env = {"TOKEN": "hunter2hunter2"}
    shop.pages["/"] = block_the_file
    shop.run(code=1, env=env)
    assert "The next good run gives these changes" in shop.log
    shop.pages["/"] = lambda request: goods(Mug=4, **{f"for-{request.query['token']}": 1})
    assert shop.run(changes="other.jsonl", env=env) == [("added", "Mug"), ("added", "for-***")]
    assert b"hunter2" not in shop.state.read_bytes()

    with closing(sqlite3.connect(shop.state)) as db:
        db.execute("PRAGMA user_version = 2")
    shop.run(code=2, changes="other.jsonl", env=env)
    assert "later release" in shop.log


def test_a_rule_without_keys_is_refused_before_any_fetch(shop):
    rule = shop.folder / "shop.xml"
    rule.write_text(rule.read_text().replace(' Key="name"', ""))
    shop.run(code=2)
    assert '<Record Name="Good" Key="name">' in shop.log
    assert shop.site.seen == []
    assert os.listdir(shop.folder) == ["shop.xml"]  # noqa: PTH208


def test_conditional_requests_never_give_a_stale_page(shop):
    statuses, dates = {}, {"Mug": "Mon, 01 Jan 2001 00:00:00 GMT"}

    def validated(body, header, question, value):
        def answer(request):
            status = statuses[request.path] = 304 if request.headers[question] == value else 200
            return Reply(body * (status == 200), status, {header: value, "Cache-Control": "max-age=9999"})

        return answer

    def tagged(body):
        return validated(body, "ETag", "If-None-Match", f'"{len(body)}"')

    def hang_up(request):
        raise ConnectionResetError

    shop.write_rule(DETAILS)
    shop.pages |= {"/": tagged(goods(Mug=4, Jug=6, Cup=1, Pot=2)), "*": tagged("<p>some")}
    shop.pages["/Mug"] = validated("<p>few", "Last-Modified", "If-Modified-Since", dates["Mug"])
    cache = ("-s", "HTTPCACHE_ENABLED=True", "-s", "HTTPCACHE_POLICY=wiccap_scrapy.RevalidatingPolicy")
    run = lambda: shop.run(*cache, "-a", "out=out.json", "-s", "WDM_MAX_ERRORS=2")  # noqa: E731
    tree = lambda: json.loads((shop.folder / "out.json").read_text())["Shop"]["Goods"]  # noqa: E731
    assert len(run()) == 4
    first = tree()

    shop.pages["/Mug"] = validated(
        "<p>none", "Last-Modified", "If-Modified-Since", dates["Mug"].replace("2001", "2002")
    )
    shop.pages |= {"/Jug": Reply(status=500, headers={"Cache-Control": "max-age=9999"}), "/Cup": hang_up}
    assert run() == [("changed", "Mug", {"details.stock": {"old": "few", "new": "none"}})]
    assert [good["details"]["stock"] for good in tree()] == ["none", None, None, "some"]

    del shop.pages["/Jug"], shop.pages["/Cup"]
    statuses.clear()
    assert run() == []
    assert statuses == dict.fromkeys(("/", "/Mug", "/Jug", "/Cup", "/Pot"), 304)
    first[0]["details"]["stock"] = "none"
    assert tree() == first
