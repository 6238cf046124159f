"""The spider among a user's own pipelines, loaders, spiders and settings."""

import csv
import json
from pathlib import Path

from lxml import etree

from support import QUICK, command

RULE = """<Wiccap Name="Shop" Url="{url}/">
  <Item Name="heading" Css="h1"/>
  <Region Name="Books"><Record Name="Book" Css="li">
    <Item Name="title" Css="a"/>
    <Item Name="tags" Follow="a" Css="i" Multiple="True"/>
    <Section Name="details" Follow="a"><Item Name="number" Css="b" As="Integer"/></Section>
  </Record></Region>
</Wiccap>"""

PIPELINE = """
import asyncio, datetime
from scrapy.exceptions import DropItem

class Edit:
    async def process_item(self, item):
        if "heading" in item:
            return {"heading": item["heading"].upper(), "day": datetime.date(2020, 1, 2)}
        number = item["details"]["number"]
        await asyncio.sleep(0.05 if number % 7 == 0 else 0)
        if number == 3:
            raise DropItem("unwanted")
        del item["tags"]
        return {**item, "title": item["title"].upper(), "double": 2 * number}

class Crash:
    def process_item(self, item):
        return item if item.get("title") != "book 1" else 1 / 0
"""

LOADERS = """
import dataclasses, itemloaders, scrapy
from itemloaders.processors import MapCompose
from scrapy.loader import ItemLoader

class Plain(itemloaders.ItemLoader):
    title_in = MapCompose(str.upper)

class NoItemClass(ItemLoader):
    title_in = MapCompose(str.upper)

class OnlyTitle(scrapy.Item):
    title = scrapy.Field(input_processor=MapCompose(str.upper))

class SomeFields(ItemLoader):
    default_item_class = OnlyTitle

@dataclasses.dataclass
class Book:
    title: str | None = None
    tags: list | None = None
    details: dict | None = None

class Dataclass(NoItemClass):
    default_item_class = Book

class Broken(Plain):
    title_in = MapCompose(int)
"""

SPIDERS = """
import scrapy, wiccap_scrapy

class Other(scrapy.Spider):
    name = "other"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"sum": "=1+1", "settings": str([self.settings[name] for name in ("ROBOTSTXT_OBEY", "LOG_LEVEL")])}

class Shop(wiccap_scrapy.WdmSpider):
    name = "shop"
    rule = "shop"
    out = "shop.json"

    def prepare_request(self, request):
        request.headers["X-Team"] = "books"
        return request
"""


def shop(count):
    pages = {f"/{n}": f"<b>{n}</b><i>t{n}</i>" for n in range(count)}
    return pages | {"/": "<h1>Sale</h1>" + "".join(f'<li><a href="/{n}">book {n}</a>' for n in range(count))}


def books(count):
    return [{"title": f"book {n}", "tags": [f"t{n}"], "details": {"number": n}} for n in range(count)]


def test_a_slow_pipeline_changes_tree_and_feeds_but_not_their_order(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(PIPELINE)
    feeds = ("-O", "x.jsonl", "-O", "x.csv", "-O", "x.xml")
    pipelines = 'ITEM_PIPELINES={"mine.Edit": 1}'
    result = crawl(RULE.format(url=serve(shop(60)).url), "-s", pipelines, *feeds, out="out.json,out.xml")
    assert result.code == 0, result.log
    kept = [{"title": f"BOOK {n}", "details": {"number": n}, "double": 2 * n} for n in range(60) if n != 3]
    assert result.tree == {"heading": "SALE", "day": "2020-01-02", "Books": kept}
    tree = etree.parse(tmp_path / "out.xml")
    assert tree.xpath("//Item[@Name='double']/text()") == [str(book["double"]) for book in kept]
    assert tree.xpath("/Wiccap/Item[@Name='day']/text()") == ["2020-01-02"]
    titles = [book["title"] for book in kept]
    assert [json.loads(line)["title"] for line in (tmp_path / "x.jsonl").read_text().splitlines()[1:]] == titles
    assert etree.parse(tmp_path / "x.xml").xpath("//title/text()") == titles
    rows = list(csv.DictReader((tmp_path / "x.csv").read_text().splitlines()))[1:]
    assert [row["title"] for row in rows] == titles
    assert json.loads(rows[1]["_extra"])["double"] == 2


def test_a_pipeline_that_raises_fails_the_run(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(PIPELINE)
    result = crawl(RULE.format(url=serve(shop(3)).url), "-s", 'ITEM_PIPELINES={"mine.Crash": 1}')
    assert result.code == 1
    assert not (tmp_path / "out.json").exists()
    assert [book["title"] for book in result.tree["Books"]] == ["book 0", "book 2"]


def test_each_kind_of_loader_changes_only_what_it_names(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(LOADERS)
    url = serve(shop(3) | {"/1": "<b>1</b>", "/2": None}).url
    kinds = ["Plain", "NoItemClass", "SomeFields", "Dataclass"]
    head, region, tail = (
        RULE.format(url=url).replace("<Region", "|<Region").replace("</Region>", "</Region>|").split("|")
    )
    rule = head + "".join(region.replace('"Books"', f'"{name}"') for name in ["Bare", "Broken", *kinds]) + tail
    setting = {f"{name}/Book": f"mine.{name}" for name in ["Broken", *kinds]}
    tree = crawl(rule, "-s", f"WDM_LOADERS={json.dumps(setting)}").tree
    for name in kinds:
        assert [book["title"] for book in tree[name]] == ["BOOK 0", "BOOK 1", "BOOK 2"], name
        assert [book["tags"] for book in tree[name]] == [["t0"], [], None], name
        assert [book["details"]["number"] for book in tree[name]] == [0, 1, None], name
    assert tree["Bare"][0] == books(1)[0]
    assert tree["Broken"][0]["title"] == "book 0"
    assert "item loader failed" in tree["Broken"][0]["_errors"][0]["reason"]


def test_a_loader_that_cannot_be_imported_is_bad_usage(serve, crawl):
    site = serve(shop(1))
    result = crawl(RULE.format(url=site.url), "-s", 'WDM_LOADERS={"Book": "absent.Loader"}')
    assert (result.code, site.seen) == (2, [])
    assert "WDM_LOADERS: can't load 'absent.Loader'" in result.log


def test_an_existing_project_gains_wdm_and_keeps_its_own_spider(serve, tmp_path):
    site = serve(shop(2))
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "shop.xml").write_text(RULE.format(url=site.url))
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = mine\n")
    (tmp_path / "spiders.py").write_text(SPIDERS)
    own_settings = 'SPIDER_MODULES = ["spiders"]\nWDM_RULES_DIRS = ["rules"]\n'
    own_settings += "TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False\n"

    def scrapy(*arguments):
        done = command("scrapy", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run_other():
        site.seen.clear()
        scrapy("crawl", "other", "-a", f"url={site.url}/", "-O", "other.csv")
        return (tmp_path / "other.csv").read_text(), [(seen.target, seen.headers["User-Agent"]) for seen in site.seen]

    (tmp_path / "mine.py").write_text(own_settings)
    before = run_other()
    assert "\n=1+1," in before[0]
    (tmp_path / "mine.py").write_text(
        own_settings + 'ADDONS = {"wiccap_scrapy.Addon": 0}\nCOMMANDS_MODULE = "wiccap_scrapy.commands"\n'
    )
    assert run_other() == before
    assert scrapy("list").split() == ["other", "shop", "wdm"]

    expected = {"Shop": {"heading": "Sale", "Books": books(2)}}
    scrapy("crawl", "wdm", "-a", "rule=shop.xml", *QUICK)
    assert json.loads((tmp_path / "output" / "shop.json").read_bytes()) == expected
    site.seen.clear()
    scrapy("crawl", "shop", *QUICK)
    assert json.loads((tmp_path / "shop.json").read_bytes()) == expected
    assert {seen.headers["X-Team"] for seen in site.seen if seen.path != "/robots.txt"} == {"books"}


def test_each_page_and_item_is_logged_at_debug(serve, crawl):
    site = serve({"/": "<h1>Tea</h1>"})
    log = crawl(f'<Wiccap Name="T" Url="{site.url}/"><Item Name="v" Css="h1"/></Wiccap>', "-L", "DEBUG").log
    assert f"Crawled (200) <GET {site.url}/>" in log
    assert "Scraped from" in log


def test_an_extension_that_is_switched_off_is_not_imported(crawl):
    run = crawl(Path("bookshop"), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (run.code, "turbohtml" in run.log, "aiohttp" in run.log) == (0, True, False)


LATE_LISTENER = """
import json
from scrapy import signals

class Late:
    def __init__(self, crawler):
        self.crawler, self.before, self.heard = crawler, None, []
        crawler.signals.connect(self.join, signals.response_received)
        crawler.signals.connect(self.tell, signals.spider_closed)

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))

    def join(self, response):
        if response.url.endswith("/3"):
            self.before = self.crawler.stats.get_value("item_scraped_count")
            self.crawler.signals.connect(self.hear, signals.item_scraped)

    def hear(self, item):
        self.heard.append(item["n"])

    def tell(self):
        with open("heard.json", "w") as file:
            json.dump([self.before, self.heard, self.crawler.stats.get_value("item_scraped_count")], file)
"""


def test_items_that_nobody_reads_are_counted_and_a_late_receiver_misses_none_after_them(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(LATE_LISTENER)
    pages = {f"/{page}": "".join(f"<li>{page * 70 + n}</li>" for n in range(70)) for page in range(5)}
    site = serve(
        {path: f'{rows}<a href="/{int(path[1:]) + 1}">on</a>' for path, rows in pages.items()} | {"/4": pages["/4"]}
    )
    rule = f'<Wiccap Name="T" Url="{site.url}/0"><Region Name="R" Next="a"><Record Name="Row" Css="li"><Item Name="n" As="Integer"/></Record></Region></Wiccap>'
    result = crawl(rule, "-s", 'EXTENSIONS={"mine.Late": 1}')
    assert result.code == 0, result.log
    assert result.tree["R"] == [{"n": n} for n in range(350)]
    before, heard, counted = json.loads((tmp_path / "heard.json").read_text())
    assert before > 100
    assert (heard, counted) == (list(range(before, 350)), 350)
