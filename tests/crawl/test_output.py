"""Tree files and feeds."""

import csv
import json

import pytest
from lxml import etree

from support import Reply

SHOP = """<Wiccap Name="Shop" Url="{url}/">
  <Item Name="heading" Css="h1" Required="True"/>
  <Region Name="Books">
    <Record Name="Book" Css="li">
      <Item Name="title" Css="a"/>
      <Section Name="details" Follow="a">
        <Item Name="price" Css="b" As="Decimal"/>
        <Item Name="tags" Css="i" Multiple="True"/>
      </Section>
    </Record>
  </Region>
</Wiccap>"""
PAGES = {
    "/": '<h1>Sale</h1><li><a href="/1">Emma</a><li><a href="/2">Kim</a><li><a href="/gone">Lost</a>',
    "/1": "<b>9.50</b><i>old</i><i>long</i>",
    "/2": "<b>-2</b>",
}
VALUES = """<Wiccap Name="Odd &amp; odder" Url="{url}/"><Region Name="All rows"><Record Name="Row" Json="rows">
  <Item Name="1st &lt;value&gt;" Json="v" TagFilter="Off"/><Item Name="=価格" Json="n"/>
  <Item Name="a.b" Json="n"/><Section Name="a"><Item Name="b" Json="v" TagFilter="Off"/></Section>
</Record></Region></Wiccap>"""
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "＝1+1"]
TEXTS = [*FORMULAS, "-1.5", "a\x01b\x1bc\uffff", "]]><x>&amp;", 'say "a,b"', "half \ud83d pair", "😀"]


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_shapes_of_trees_and_feeds(serve, crawl, tmp_path):
    url = serve(PAGES).url
    result = crawl(SHOP.format(url=url), "-O", "x.jsonl", "-O", "x.csv", "-O", "x.xml", out="out.json,out.xml")
    assert result.code == 1, result.log
    (error,) = result.errors
    assert error == {"node": "Shop/Books/Book/details", "url": f"{url}/gone", "reason": error["reason"]}
    assert "404" in error["reason"]
    books = [
        {"title": "Emma", "details": {"price": 9.5, "tags": ["old", "long"]}},
        {"title": "Kim", "details": {"price": -2, "tags": []}},
        {"title": "Lost", "details": {"price": None, "tags": None, "_errors": [error]}},
    ]
    assert json.loads((tmp_path / "out.json").read_bytes()) == {"Shop": {"heading": "Sale", "Books": books}}
    assert lines_of(tmp_path / "x.jsonl") == [
        {"heading": "Sale", "_path": "Shop", "_url": f"{url}/"},
        *({**book, "_path": "Shop/Books/Book", "_url": f"{url}/"} for book in books),
    ]

    tree = etree.parse(tmp_path / "out.xml")
    assert tree.xpath("/Wiccap[@Name='Shop']/Item[@Name='heading']/text()") == ["Sale"]
    assert tree.xpath("/*/Region[@Name='Books']/Record[@Name='Book']/Item/text()") == ["Emma", "Kim", "Lost"]
    tags = tree.xpath("//Section[@Name='details']/Item[@Name='tags']")
    assert [(tag.xpath("Value/text()"), tag.get("Null")) for tag in tags] == [
        (["old", "long"], None),
        ([], None),
        ([], "True"),
    ]
    assert tree.xpath("//Record[3]/Section/Error/@Url") == [f"{url}/gone"]
    assert etree.parse(tmp_path / "x.xml").xpath("/items/item/details/tags/value/text()") == ["old", "long"]

    rows = rows_of(tmp_path / "x.csv")
    assert list(rows[0]) == ["heading", "title", "details.price", "details.tags", "_path", "_url", "_errors", "_extra"]
    assert [row["details.tags"] for row in rows] == ["", '["old", "long"]', "[]", ""]
    assert [float(row["details.price"]) for row in rows[1:3]] == [9.5, -2]
    assert json.loads(rows[3]["_errors"]) == [error]


def test_site_text_and_odd_names_stay_text_in_every_format(serve, crawl, tmp_path):
    body = json.dumps({"rows": [{"v": text, "n": n} for n, text in enumerate(TEXTS)]})
    url = serve({"/": Reply(body, headers={"Content-Type": "application/json"})}).url
    feeds = ("-O", "x.jsonl", "-O", "x.json", "-O", "x.csv", "-O", "x.xml")
    result = crawl(VALUES.format(url=url), *feeds, out="out.json,out.xml")
    assert result.code == 0, result.log
    assert [row["1st <value>"] for row in result.tree["All rows"]] == TEXTS
    assert [row["1st <value>"] for row in lines_of(tmp_path / "x.jsonl")] == TEXTS
    assert json.loads((tmp_path / "x.json").read_bytes()) == lines_of(tmp_path / "x.jsonl")

    in_xml = [text.translate(dict.fromkeys([0x01, 0x1B, 0xFFFF, 0xD83D], "\ufffd")) for text in TEXTS]
    tree = etree.parse(tmp_path / "out.xml")
    assert tree.xpath("/Wiccap[@Name='Odd & odder']//Item[@Name='1st <value>']/text()") == in_xml
    assert etree.parse(tmp_path / "x.xml").xpath("/items/item/_1st__value_/text()") == in_xml

    rows = rows_of(tmp_path / "x.csv")
    assert list(rows[0])[:3] == ["1st <value>", "'=価格", "a.b"]
    assert [row["1st <value>"] for row in rows] == [
        f"'{text}" if text in FORMULAS else text.replace("\ud83d", r"\ud83d") for text in TEXTS
    ]
    # Two values want the column a.b, and neither is lost.
    assert (rows[0]["a.b"], json.loads(rows[0]["_extra"])) == ("0", {"a.b": "=1+1"})


def test_old_files_stay_until_a_run_is_sound(serve, crawl, tmp_path):
    site = serve({**PAGES, "/": '<li><a href="/1">Emma</a>'})
    for name in ("out.json", "x.jsonl", "linked.jsonl"):
        (tmp_path / name).write_text("old")
        (tmp_path / name).chmod(0o600)
    (tmp_path / "latest.jsonl").symlink_to("linked.jsonl")
    arguments = (SHOP.format(url=site.url), "-O", "x.jsonl", "-O", "latest.jsonl")

    failed = crawl(*arguments)
    assert failed.code == 1
    assert [(tmp_path / name).read_text() for name in ("out.json", "x.jsonl", "latest.jsonl")] == ["old"] * 3
    assert failed.tree["Books"][0]["title"] == lines_of(tmp_path / "x.partial.jsonl")[1]["title"] == "Emma"

    site.pages["/"] += "<h1>Sale</h1>"
    sound = crawl(*arguments)
    assert sound.code == 0, sound.log
    assert sound.tree["heading"] == lines_of(tmp_path / "x.jsonl")[0]["heading"] == "Sale"
    assert lines_of(tmp_path / "linked.jsonl") == lines_of(tmp_path / "x.jsonl")
    assert (tmp_path / "latest.jsonl").is_symlink()
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("out.json", "x.jsonl", "linked.jsonl")} == {0o600}
    assert not [*tmp_path.glob("*partial*"), *tmp_path.glob(".*.tmp")]


@pytest.mark.parametrize("feed", ["file/x.jsonl", "folder.csv"])
def test_a_feed_that_becomes_unwritable_fails_the_run(feed, serve, crawl, tmp_path):
    def block_the_feed(request):
        (tmp_path / "folder.csv").mkdir()
        (tmp_path / "file").touch()

    result = crawl(
        SHOP.format(url=serve({**PAGES, "/gone": "<b>1</b>", "/robots.txt": block_the_feed}).url), "-O", feed
    )
    assert result.code == 1
    assert "Failed:" in result.log
    assert feed in result.log
    assert (result.log.count("failed:"), "Traceback" in result.log) == (1, False), result.log


def test_feeds_of_a_run_with_no_items_are_valid(serve, crawl, tmp_path):
    result = crawl(SHOP.format(url=serve({}).url), "-O", "x.csv", "-O", "x.xml", out="out.json,out.xml")
    assert result.code == 1
    assert (result.tree["heading"], result.tree["Books"]) == (None, None)
    assert etree.parse(tmp_path / "out.partial.xml").xpath("/Wiccap/Region/@Null") == ["True"]
    assert (tmp_path / "x.csv").read_text().startswith("heading,title,details.price,details.tags,")
    assert etree.parse(tmp_path / "x.xml").getroot().tag == "items"
