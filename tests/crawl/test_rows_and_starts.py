"""`rows=` and `start_urls=` in real crawls."""

import csv
import json
import signal
import subprocess

import pytest

from support import QUICK, Crawl, Reply, command, start

SHOP = """<Wiccap Name="Shop" Url="{url}/">{param}<Record Name="Category" Css="li" Repetitive="True">
  <Item Name="name" Css="a"/>
  <Region Name="Products" Follow="a" Next="a.next"><Record Name="Product" Css="p"><Item Name="name"/></Record></Region>
</Record></Wiccap>"""
PAGES = {
    "/": "<li><a href=/tea>Tea</a><li><a href=/cups>Cups</a>",
    "/tea": "<p>Assam</p><a class=next href=/tea2>Next</a>",
    "/tea2": "<p>Sencha</p>",
    "/cups": "<p>Mug</p>",
}
LIST = """<Wiccap Name="Shop"{}><Item Name="title" Css="h1" Required="True"/>
  <Record Name="Tea" Css="p" Repetitive="True" Key="name"><Item Name="name"/></Record></Wiccap>"""
READERS = """
from scrapy import signals

class Pipeline:
    def process_item(self, item):
        return item | {"seen": len(item["Products"])}

class Extension:
    @classmethod
    def from_crawler(cls, crawler):
        own = cls()
        crawler.signals.connect(own.note, signals.item_scraped)
        return own

    def note(self, item):
        assert isinstance(item["Products"], list)
"""
SUBCLASS = """
import wiccap_scrapy.crawl.starts

wiccap_scrapy.crawl.starts.AHEAD = 2

class Own(wiccap_scrapy.WdmSpider):
    name, rule, out = "own", "rule.xml", "out.json"

    def __init__(self):
        self.start_urls = (f"URL/{number}" for number in range(7))
"""


def page_named(request):
    name = request.path.strip("/")
    return None if name == "gone" else f"<h1>{name}</h1><p>{name} tea</p>"


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_flat_feed_suggests_rows_which_leave_the_tree_as_it_is(serve, crawl, tmp_path):
    rule = SHOP.format(url=serve(PAGES).url, param="")
    nested = crawl(rule, "-O", "nested.csv")
    tree = (tmp_path / "out.json").read_bytes()
    assert "-a rows=Product" in nested.log and len(table(tmp_path / "nested.csv")) == 2
    flat = crawl(rule, "-O", "flat.csv", "-a", "rows=Product")
    assert flat.code == 0 and "rows=" not in flat.log
    assert [(row["Category.name"], row["name"]) for row in table(tmp_path / "flat.csv")] == [
        *(("Tea", "Assam"), ("Tea", "Sencha"), ("Cups", "Mug"))
    ]
    assert (tmp_path / "out.json").read_bytes() == tree


def test_params_called_rows_and_start_urls_win(serve, crawl):
    site = serve(PAGES | {"/50/x": PAGES["/"]})
    rule = SHOP.format(url=site.url, param='<Param Name="rows"/><Param Name="start_urls"/>')
    run = crawl(rule.replace('/">', '/{rows}/{start_urls}">', 1), "-a", "rows=50", "-a", "start_urls=x")
    assert run.code == 0 and len(run.tree["Category"]) == 2, run.log


@pytest.mark.parametrize("setting", ['ITEM_PIPELINES={"readers.Pipeline": 1}', 'EXTENSIONS={"readers.Extension": 1}'])
def test_whoever_reads_items_gets_outermost_records_whole(serve, crawl, tmp_path, setting):
    (tmp_path / "readers.py").write_text(READERS)
    run = crawl(SHOP.format(url=serve(PAGES).url, param=""), "-s", setting)
    assert run.code == 0, run.log
    assert run.tree["Category"][0].get("seen") == (2 if "Pipeline" in setting else None)


def test_a_stopped_run_has_the_products_of_an_unfinished_category(serve, crawl):
    def endless(request):
        return f"<p>Tea {request.query.get('n', 0)}</p><a class=next href=?n={len(site.targets)}>Next</a>"

    site = serve(PAGES | {"/tea": endless})
    run = crawl(SHOP.format(url=site.url, param=""), "-s", "CLOSESPIDER_PAGECOUNT=8")
    (tea,) = run.tree["Category"]
    assert run.code == 1 and len(tea["Products"]) >= 3 and "stopped" in tea["_errors"][0]["reason"]


def test_each_address_has_its_place_and_one_that_fails_is_one_error(serve, crawl, tmp_path):
    one, other = serve({"*": page_named}), serve({"*": page_named}, "127.0.0.2")
    secret = f"{other.url}/b?token=tok123456"
    lines = [f"{one.url}/a", "shop.test/x", f"{one.url}/gone", secret, f"{one.url}/a", f"{one.url}/c"]
    (tmp_path / "urls.txt").write_text("\n".join(lines))
    run = crawl(LIST.format(""), "-a", "start_urls=urls.txt", "-O", "items.jl", "-L", "DEBUG", out="out.json,out.xml")
    assert run.code == 1 and "Incomplete" in run.log and "repeats an address 1 time" in run.log
    assert [root["title"] for root in run.tree] == ["a", None, None, "b", "c"]
    assert [(error["url"], error["reason"][:18]) for error in run.errors] == [
        *(("shop.test/x", "Line 2 of urls.txt"), (f"{one.url}/gone", "HTTP 404 Not Found"))
    ]
    items = [json.loads(line) for line in (tmp_path / "items.jl").read_text().splitlines()]
    assert [item["title"] for item in items if "title" in item] == ["a", None, None, "b", "c"]
    written = run.log + (tmp_path / "items.jl").read_text()
    assert "tok123456" not in written
    same = command("wiccap", "diff", "out.json", "out.xml", "--rule", "rule.xml", cwd=tmp_path)
    assert same.stdout == "" and "Changes:" in same.stderr, same.stderr


def test_changes_follow_records_and_a_failed_address_removes_nothing(serve, crawl, tmp_path):
    pages = {f"/{name}": f"<h1>{name}</h1><p>{name} tea</p>" for name in "abc"}
    site = serve({"*": lambda request: pages.get(request.path)})
    (tmp_path / "urls.txt").write_text("".join(f"{site.url}{path}\n" for path in pages))

    def changes():
        run = crawl(LIST.format(""), "-a", "start_urls=urls.txt", "-a", "changes=new.jl", "-s", "WDM_MAX_ERRORS=1")
        assert run.code == 0, run.log
        lines = map(json.loads, (tmp_path / "new.jl").read_text().splitlines())
        return [(line["change"], line["key"]["name"]) for line in lines]

    assert changes() == [("added", "a tea"), ("added", "b tea"), ("added", "c tea")]
    pages["/a"] += "<p>new tea</p>"
    del pages["/b"]
    assert changes() == [("added", "new tea")]


def test_a_subclass_streams_more_addresses_than_the_journal_holds_each_in_its_own_session(serve, tmp_path):
    def page(request):
        if request.path == "/whose":
            return f"<p>{request.headers['Cookie']}</p>"
        return Reply("<a href=/whose>More</a>", headers={"Set-Cookie": f"at={request.path[1:]}"})

    site = serve({"/robots.txt": "", "*": page})
    rule = '<Wiccap Name="Shop" Url="http://shop.test/" Session="Own">{}</Wiccap>'
    rule = rule.format('<Section Name="more" Follow="a"><Item Name="at" Css="p"/></Section>')
    (tmp_path / "rule.xml").write_text(rule)
    (tmp_path / "own.py").write_text(SUBCLASS.replace("URL", site.url))
    done = command("scrapy", "runspider", "own.py", *QUICK, cwd=tmp_path)
    assert Crawl(0, done.stderr, tmp_path).tree == [{"more": {"at": f"at={number}"}} for number in range(7)]


def test_a_run_resumes_with_the_same_addresses_only(serve, crawl, tmp_path):
    def page(request):
        if request.path == "/5" and process.poll() is None:
            process.send_signal(signal.SIGKILL)
        return page_named(request)

    site = serve({"*": page})
    urls = [f"{site.url}/{number}" for number in range(9)]
    (tmp_path / "rule.xml").write_text(LIST.format(""))
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    arguments = ("-a", "start_urls=urls.txt", "-a", "rows=Tea", "-O", "teas.csv", "-s", "JOBDIR=job")
    line = ("wiccap", "run", "rule.xml", *QUICK, *arguments, "-s", "CONCURRENT_REQUESTS=1")
    process = start(*line, cwd=tmp_path, stderr=subprocess.DEVNULL)
    assert process.wait(60) != 0
    (tmp_path / "urls.txt").write_text("\n".join(urls[1:]))
    changed = crawl(LIST.format(""), *arguments)
    assert changed.code == 2 and "start addresses" in changed.log
    (tmp_path / "urls.txt").write_text("# Saved again\r\n" + "\r\n".join(urls))
    resumed = crawl(LIST.format(""), *arguments)
    assert resumed.code == 0 and site.targets.count("/0") == 1, resumed.log
    assert [row["name"] for row in table(tmp_path / "teas.csv")] == [f"{number} tea" for number in range(9)]


def test_drift_and_repair_know_a_run_by_its_list(serve, crawl, tmp_path):
    site = serve({"*": lambda request: page_named(request).replace("h1>", f"{tag}>")})
    (tmp_path / "urls.txt").write_text("".join(f"{site.url}/{name}\n" for name in ("Assam", "Sencha", "Keemun")))
    tag, arguments = "h1", ("-a", "start_urls=urls.txt")
    rule = LIST.format("").replace(' Required="True"', "")
    assert crawl(rule, *arguments).code == 0
    tag = "h2"
    assert "wiccap repair rule.xml -a start_urls=urls.txt" in crawl(rule, *arguments).log
    done = command("wiccap", "repair", "rule.xml", *arguments, *QUICK, "-o", "new.xml", cwd=tmp_path)
    assert done.returncode == 0 and 'Css="h2"' in (tmp_path / "new.xml").read_text(), done.stderr


def test_a_secret_goes_only_to_the_host_that_the_rule_names(serve, crawl, tmp_path):
    own, other = serve({"*": page_named}), serve({"*": page_named}, "127.0.0.2")
    (tmp_path / "urls.txt").write_text(f"{other.url}/a\n{own.url}/b\n")
    header = '><Header Name="X-Key">{env:KEY}</Header><Header Name="X-Plain">yes</Header'
    arguments, env = ("-a", "start_urls=urls.txt"), {"KEY": "key-123456"}
    unnamed = crawl(LIST.format(header), *arguments, env=env)
    assert unnamed.code == 2 and "Give <Wiccap> a Url" in unnamed.log
    crawl(LIST.format(f' Url="{own.url}/"{header}'), *arguments, env=env)
    assert not any("X-Key" in request.headers for request in other.seen)
    assert other.seen[-1].headers["X-Plain"] == "yes"
    assert own.seen[-1].headers["X-Key"] == "key-123456"
