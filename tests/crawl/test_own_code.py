"""Item classes, loaders and converters, as the settings name them."""

import json
from dataclasses import dataclass
from datetime import date

import pytest
from itemloaders import ItemLoader
from itemloaders.processors import Compose, Join, MapCompose

import wiccap_scrapy
from support import command, extraction
from wiccap_scrapy.crawl.loaders import compile_loaders
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.own_converters import REGISTRY

RULE = """<Wiccap Name="Shop" Url="{url}/"><Item Name="heading" Css="h1"/>
  <Region Name="Kinds"><Record Name="Kind" Css="ul"><Item Name="name" Attr="title"/>
    <Region Name="Teas"><Record Name="Tea" Css="li"><Item Name="name" Css="b"/><Item Name="price" Css="i" As="Integer"/>
    </Record></Region></Record></Region></Wiccap>"""
PAGE = "<h1>Shop</h1><ul title=green><li><b>a</b><i>1</i><li><b>b</b><i>2</i></ul><ul title=black><li><b>c</b><i>3</i></ul>"
MINE = """
import dataclasses, scrapy

class Kind(scrapy.Item):
    name = scrapy.Field()
    Teas = scrapy.Field()

@dataclasses.dataclass(slots=True)
class Tea:
    name: str
    price: int

@dataclasses.dataclass(frozen=True)
class Row:
    kind_name: str
    name: str

    def __post_init__(self):
        if self.name == "c":
            raise ValueError("no c")

class Copying:
    async def process_spider_output(self, response, result):
        async for each in result:
            yield dataclasses.replace(each, name=each.name.upper()) if isinstance(each, Row) else each

class Doubling:
    def process_item(self, item):
        for tea in item["Teas"] if isinstance(item, Kind) else ():
            tea.price *= 2
        return item
"""


def settings(**values):
    return [f"-s{name}={json.dumps(value)}" for name, value in values.items()]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_pipelines_and_feeds_get_the_classes_and_the_tree_gets_their_edits(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    options = settings(
        WDM_ITEM_CLASSES={"Kind": "mine.Kind", "Tea": "mine.Tea"},
        ITEM_PIPELINES={"mine.Doubling": 1},
        FEEDS={"kinds.jsonl": {"format": "jsonlines", "item_classes": ["mine.Kind"]}},
    )
    run = crawl(RULE.format(url=serve({"/": PAGE}).url), *options)
    green = {"name": "green", "Teas": [{"name": "a", "price": 2}, {"name": "b", "price": 4}]}
    kinds = [green, {"name": "black", "Teas": [{"name": "c", "price": 6}]}]
    assert (run.code, run.tree) == (0, {"heading": "Shop", "Kinds": kinds}), run.log
    assert lines(tmp_path / "kinds.jsonl") == kinds


def test_what_a_class_lacks_or_refuses_is_told_and_stays_in_the_tree(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    options = settings(WDM_ITEM_CLASSES={"Tea": "mine.Row"}, SPIDER_MIDDLEWARES={"mine.Copying": 500})
    run = crawl(RULE.format(url=serve({"/": PAGE}).url), *options, "-arows=Tea", "-Orows.jsonl")
    assert run.code == 1 and "Row has no field price" in run.log, run.log
    assert lines(tmp_path / "rows.jsonl")[:2] == [{"kind_name": "green", "name": name} for name in "AB"]
    green, black = run.tree["Kinds"]
    assert green["Teas"] == [{"name": "A", "price": 1}, {"name": "B", "price": 2}]
    assert black["Teas"][0]["price"] == 3 and "no c" in black["Teas"][0]["_errors"][0]["reason"]


def loaded(loader_class, record):
    rule = wiccap_scrapy.parse_rule("""<Wiccap><Record Name="r" Repetitive="True"><Item Name="name"/>
        <Item Name="tags" Multiple="True"/><Section Name="details" Follow="a"><Item Name="name"/><Item Name="origin"/>
        <Item Name="size"/></Section></Record></Wiccap>""")
    (load,) = compile_loaders(compile_rule(rule), {"r": loader_class}).values()
    return load(record, "http://shop.test/")


def test_a_loader_reaches_the_items_of_sections_that_it_has_processors_for():
    class Loader(ItemLoader):
        default_input_processor = MapCompose(str.strip)
        name_in = MapCompose(str.upper)
        details_name_in = MapCompose(str.title)
        origin_out = Compose(Join(), str.swapcase)
        tags_out = Join()

    record = {"name": "a", "tags": [], "details": {"name": "big a", "origin": "India", "size": 3}}
    assert loaded(Loader, record) == {"name": "A", "tags": "", "details": {"name": "Big A", "origin": "iNDIA", "size": 3}}  # fmt: skip
    assert record["details"]["name"] == "big a"
    assert loaded(Loader, {"name": None, "tags": None, "details": None}) == dict.fromkeys(record)


def test_an_output_processor_that_is_not_written_for_an_empty_list_leaves_it():
    class Loader(ItemLoader):
        tags_out = Compose(max)

    assert loaded(Loader, {"name": "a", "tags": [], "details": None})["tags"] == []


@dataclass
class Odd:
    pass


@pytest.mark.parametrize(
    ("function", "value", "problem"),
    [
        (lambda text: date(2026, 1, int(text)), "2026-01-07", None),
        (lambda text: {"n": (text,)}, {"n": ["7"]}, None),
        (lambda text: {}[text], None, '"7" can\'t be read as Mine. KeyError'),
        (lambda text: Odd(), None, "can't give a Odd"),
    ],
)
def test_a_converter_gives_a_value_or_an_error(function, value, problem, monkeypatch):
    monkeypatch.setitem(REGISTRY.references, "Mine", function)
    found = extraction('<Item Name="v" Css="p" As="Mine"/>', "<p>7")
    assert found.tree["T"]["v"] == value
    assert problem in found.problems[0] if problem else found.ok


def test_commands_find_the_projects_converters_and_a_rule_cannot_name_code(tmp_path):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = mysettings\n")
    (tmp_path / "mysettings.py").write_text("WDM_CONVERTERS = {'Quoted': 'shlex.quote'}")
    (tmp_path / "page.html").write_text("<p>a b")

    def extract(name):
        (tmp_path / "r.xml").write_text(f'<Wiccap Name="T"><Item Name="v" Css="p" As="{name}"/></Wiccap>')
        return command("wiccap", "extract", "r.xml", "page.html", cwd=tmp_path)

    assert "'a b'" in extract("Quoted").stdout
    assert "Did you mean Quoted?" in extract("Qoted").stderr
    assert extract("shlex.quote").returncode == 2


def test_an_exported_converter_may_lie_in_the_working_folder(tmp_path):
    (tmp_path / "mine.py").write_text("def count(text):\n    return len(text.split())")
    (tmp_path / "page.html").write_text("<p>a b")
    (tmp_path / "r.xml").write_text('<Wiccap Name="T"><Item Name="v" Css="p" As="Count"/></Wiccap>')
    exported = {"WDM_CONVERTERS": '{"Count": "mine.count"}'}
    done = command("wiccap", "extract", "r.xml", "page.html", cwd=tmp_path, env=exported)
    assert '"v": 2' in done.stdout, done.stderr
