"""`rows=`, and nested Records that wait on disk."""

import io
import json
import random
from operator import attrgetter

import pytest

from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.output import spool as spooling
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.layout import choose_rows
from wiccap_scrapy.output.writers import write_tree
from wiccap_scrapy.page.page import Page

SHOP = """<Item Name="title" Css="h1"/>
<Record Name="Category" Css="li" Repetitive="True">
  <Item Name="name" Css="a"/>
  <Section Name="page" Follow="a">
    <Item Name="motto" Css="h2"/>
    <Region Name="Products" Next="a.next">
      <Record Name="Product" Css="p"><Item Name="name" Css="b"/><Item Name="price" Css="i" As="Integer"/>
        <Region Name="Tags"><Record Name="Tag" Css="u" Optional="True"><Item Name="word"/></Record></Region>
      </Record>
    </Region>
  </Section>
  <Section Name="about" Follow="a.about"><Item Name="stars" Css="s" As="Integer"/></Section>
</Record>"""
PAGES = {
    "/": "<h1>Shop</h1><li><a href=/tea>Tea</a><a class=about href=/5>?</a>"
    "<li><a href=/cups>Cups</a><a class=about href=/2>?</a>",
    "/tea": "<h2>Hot</h2><p><b>Assam</b><i>4</i><u>black</u></p><a class=next href=/tea2>Next</a>",
    "/tea2": "<p><b>Sencha</b><i>9</i></p>",
    "/cups": "<h2>Round</h2><p><b>Mug</b><i>7</i></p>",
    "/5": "<s>5</s>",
    "/2": "<s>2</s>",
}
THREAD = """<Region Name="Thread"><Record Name="Comment" Css="div"><Item Name="text" XPath="./b"/>
  <Region Name="Replies"><Record Name="Reply" Like="Comment" Css="div"/></Region>{}</Record></Region>"""
COMMENTS = {"/": "<div><b>1</b><div><b>1a</b><div><b>1a!</b></div></div><div><b>1b</b></div></div><div><b>2</b></div>"}


def plan_of(children, **options):
    return compile_rule(parse_rule(f'<Wiccap Name="T" Url="http://shop.test/">{children}</Wiccap>'), **options)


def rows_of(plan, pages):
    rows, tasks = [], [plan.first_task()]
    while tasks:
        task = tasks.pop()
        source = pages.get(task.fetch.url.removeprefix("http://shop.test"))
        outcome = step(plan, task, NoPage("HTTP 404", 404) if source is None else Page(task.fetch.url, source))
        rows += outcome.rows
        tasks += outcome.tasks
    return sorted(rows, key=attrgetter("address"))


def assembled(plan, rows, name=None, pipeline=lambda item: item, is_whole=True, **options):
    """Returns the items and the assembler."""
    assembler, items = Assembler(plan, layout=name and choose_rows(plan, name), **options), []
    for release in (assembler.feed(rows), assembler.close_before(None) if is_whole else ()):
        for item in release:
            items.append(dict(item))
            if kept := pipeline(item):
                assembler.place(items[-1]["_path"], kept)
    return items, assembler


def run(children, pages, name, pipeline=lambda item: item, **options):
    plan = plan_of(children, **options)
    items, assembler = assembled(plan, rows_of(plan, pages), name, pipeline)
    return items, assembler.tree()["T"]


def test_a_row_has_its_own_fields_and_those_of_the_records_around_it():
    items, _ = run(SHOP, PAGES, "Product")
    assert [item["name"] for item in items] == ["Assam", "Sencha", "Mug"]
    assert items[1] == {
        **{"Category.name": "Tea", "Category.page.motto": "Hot", "name": "Sencha", "price": 9, "Tags": []},
        **{"_path": "T/Category/page/Products/Product", "_url": "http://shop.test/tea2"},
    }
    assert list(choose_rows(plan_of(SHOP), "Product").columns()) == [name for name in items[1] if name[0] != "_"]


def test_what_pipelines_do_to_rows_shows_in_the_tree():
    def pipeline(item):
        return item["name"] != "Assam" and item | {"price": 0, "shelf": item["Category.name"], "Category.name": "x"}

    tea = run(SHOP, PAGES, "Product", pipeline)[1]["Category"][0]
    assert tea["name"] == "Tea"
    assert tea["page"]["Products"] == [{"name": "Sencha", "price": 0, "Tags": [], "shelf": "Tea"}]


def test_enclosing_fields_are_as_the_loader_leaves_them():
    plan = plan_of(SHOP)
    category = next(node for node in plan.nodes if node.name == "Category")
    loaders = {category.id: lambda record, url: record | {"name": record["name"].upper()}}
    items, assembler = assembled(plan, rows_of(plan, PAGES), "Product", loaders=loaders)
    assert items[0]["Category.name"] == assembler.tree()["T"]["Category"][0]["name"] == "TEA"


@pytest.mark.parametrize(
    ("where", "names"),
    [("price>5", ["Sencha", "Mug"]), ("stars>3", ["Assam", "Sencha"]), ("stars<3 and price<8", ["Mug"])],
)
def test_a_query_holds_for_rows_also_if_a_later_page_decides_it(where, names):
    assert [item["name"] for item in run(SHOP, PAGES, "Product", where=where)[0]] == names


def test_a_row_is_given_before_the_record_around_it_ends():
    plan = plan_of(SHOP, where="price<5")
    rows = rows_of(plan, PAGES)
    second_page = next(index for index, row in enumerate(rows) if row.data[0].endswith("/tea2"))
    assert [item["name"] for item in assembled(plan, rows[: second_page + 1], "Product", is_whole=False)[0]] == [
        "Assam"
    ]


def test_recursive_rows_come_once_each_in_the_order_of_the_site():
    items, tree = run(THREAD.format(""), COMMENTS, "Comment", lambda item: item["text"] != "1b" and item | {"seen": 1})
    assert [(item["text"], item.get("Comment.text"), item.get("Reply.text")) for item in items] == [
        *(("1", None, None), ("1a", "1", None), ("1a!", "1", "1a"), ("1b", "1", None), ("2", None, None))
    ]
    assert not any("Replies" in item for item in items)
    innermost = {"text": "1a!", "Replies": [], "seen": 1}
    assert tree["Thread"][0] == {"text": "1", "Replies": [{"text": "1a", "Replies": [innermost], "seen": 1}], "seen": 1}


def test_a_row_with_fields_after_its_inner_rows_waits_for_them():
    footer = '<Section Name="end"><Item Name="again" XPath="./b"/></Section>'
    items, _ = run(THREAD.format(footer), COMMENTS, "Comment")
    assert [item["end"]["again"] for item in items] == ["1a!", "1a", "1b", "1", "2"]


def test_names_choose_copies_and_refuse_strangers():
    story = '<Record Name="Story" Css="p" Repetitive="True"><Item Name="text"/></Record>'
    plan = plan_of(f'<Section Name="World">{story}</Section><Section Name="Sport" Like="World"/>')
    assert {node.path for node in choose_rows(plan, "Story").rows} == {"T/World/Story", "T/Sport/Story"}
    assert {node.path for node in choose_rows(plan, "Sport/Story").rows} == {"T/Sport/Story"}
    with pytest.raises(BadUsage, match=r"several Records. Use one of: T/World/Story, T/Sport/Story\.$"):
        choose_rows(plan_of(f'<Section Name="World">{story}</Section><Section Name="Sport">{story}</Section>'), "Story")
    with pytest.raises(BadUsage, match=r"Products is not a Record of the rule. Use one of: Category, Product, Tag\.$"):
        choose_rows(plan_of(SHOP), "Products")
    with pytest.raises(BadUsage, match="left out by select"):
        choose_rows(plan_of(SHOP, select="Category/name"), "Product")


def test_an_item_that_was_held_back_is_refused_and_not_misplaced():
    plan = plan_of(SHOP)
    assembler = Assembler(plan, layout=choose_rows(plan, "Product"))
    first, *_ = assembler.feed(rows_of(plan, PAGES))
    with pytest.raises(ValueError, match="must pass each item on"):
        assembler.place(first["_path"], first)


@pytest.mark.parametrize(
    ("name", "may_skip_pipelines", "kept"), [(None, True, 1), (None, False, 0), ("Product", False, 1)]
)
def test_a_stopped_run_keeps_nested_records_unless_that_would_skip_a_pipeline(name, may_skip_pipelines, kept):
    plan = plan_of(SHOP)
    rows = rows_of(plan, PAGES)
    second_page = next(index for index, row in enumerate(rows) if row.data[0].endswith("/tea2"))
    _, assembler = assembled(plan, rows[: second_page + 1], name, is_whole=False)
    assembler.stop("http://shop.test/", "Stopped.", may_skip_pipelines)
    categories = assembler.tree()["T"]["Category"]
    assert len(categories) == kept
    for tea in categories:
        assert [product["name"] for product in tea["page"]["Products"]] == ["Assam"]
        assert tea["about"] == {"stars": None} and "stopped" in tea["_errors"][0]["reason"]


NESTED = """<Record Name="Shelf" Css="li" Repetitive="True"><Item Name="n" Css="a" As="Integer"/>
  <Section Name="page" Follow="a"><Item Name="size" Css="h1" As="Integer"/>
    <Region Name="Boxes"><Record Name="Box" Css="p"><Item Name="weight" Css="b" As="Integer"/></Record></Region>
    <Region Name="Below"><Record Name="Shelf" Like="T/Shelf" Css="li"/></Region>
  </Section>{}
</Record>"""


def made_up_pages(rng, target="/", depth=0):
    links = [f"{target}{number}" for number in range(rng.randint(not depth, 3 - depth))]
    boxes = "".join(f"<p><b>{rng.choice([1, 5, 9, 'heavy', ''])}</b></p>" for _ in range(rng.randint(0, 4)))
    shelves = "".join(f"<li><a href={link}>{rng.randint(0, 9)}</a></li>" for link in links)
    pages = {target: f"<h1>{rng.randint(0, 9)}</h1>{boxes}{shelves}"}
    for link in links:
        pages |= made_up_pages(rng, link, depth + 1) if rng.random() < 0.9 else {}
    return pages


@pytest.mark.parametrize("seed", range(25))
def test_the_tree_is_the_same_whatever_the_rows_and_wherever_they_wait(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(spooling, "_BLOCK_BYTES", rng.choice([1, 60, 8192]))
    after = rng.choice(["", '<Record Name="Label" Css="a"><Item Name="text"/></Record>'])
    plan = plan_of(NESTED.format(after), where=rng.choice([None, None, "weight>4", "n>3", "size<6"]))
    rows = rows_of(plan, made_up_pages(rng))
    _, plain = assembled(plan, rows)
    for name in (None, "Box", "Shelf"):
        spool = spooling.Spool(str)
        assembler = Assembler(plan, spool.new_list, layout=name and choose_rows(plan, name))
        assembler.builder.are_items_read, count = False, 0
        for release in (assembler.feed(rows), assembler.close_before(None)):
            for item in release:
                assembler.place(item["_path"], item)
                count += 1
        for suffix in (".json", ".xml"):
            files = io.BytesIO(), io.BytesIO()
            for file, each in zip(files, (assembler, plain), strict=True):
                write_tree(file, suffix, plan.root, each.tree(), spool.encode)
            read = (lambda text: json.dumps(json.loads(text))) if suffix == ".json" else bytes
            assert read(files[0].getvalue()) == read(files[1].getvalue())
        key = {"Box": "weight", "Shelf": "n"}.get(name)
        assert name is None or count == json.dumps(plain.tree()).count(f'"{key}": ')
        assert (assembler.tally.kept, assembler.tally.filtered) == (plain.tally.kept, plain.tally.filtered)
        spool.file.close()
