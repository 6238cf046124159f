import json
from datetime import UTC, datetime

import pytest

import wiccap_scrapy
from support import QUICK, Reply, command, extraction, tree_of
from support.simulation import simulate

TEAS = '<Region Name="R" {}><Record Name="r" Css="li">{}</Record></Region>'


def test_a_value_is_filled_and_then_read_like_any_text():
    rule = wiccap_scrapy.parse_rule(r"""<Wiccap Name="T"><Param Name="q" Default="tea"/><Param Name="unset"/>
        <Item Name="shop" Value="a &amp; &lt;b> {{q}}"/> <Item Name="asked" Value="{q}"/>
        <Item Name="id" Value="{page:url}" Regex="\d+" As="Integer"/>
        <Item Name="api" Type="Link" Value="/api/{item:id}"/> <Item Name="at" Value="{page:fetched}" As="DateTime"/>
        <Item Name="stock" Css="i" Default="none" Optional="True"/> <Item Name="note" Value="{item:stock}!"/>
        <Item Name="absent" Css="i" Optional="True"/> <Item Name="of" Value="x{item:absent}" Optional="True"/>
        <Item Name="blank" Value="x{unset}" Optional="True"/></Wiccap>""")
    began = datetime.now(UTC).replace(microsecond=0)
    rule = wiccap_scrapy.parse_rule(wiccap_scrapy.dump_rule(rule))
    tree = wiccap_scrapy.extract(rule, "<p>Hi", url="http://shop.test/p/7", params={"q": "{page:url}"}).tree["T"]
    assert began <= datetime.fromisoformat(tree.pop("at")) <= datetime.now(UTC)
    assert tree == {
        **{"shop": "a & <b> {q}", "asked": "{page:url}", "id": 7, "api": "http://shop.test/api/7"},
        **{"stock": "none", "note": "none!", "absent": None, "of": None, "blank": None},
    }


def test_items_are_quoted_across_links_and_further_pages():
    details = '<Section Name="d" Follow="a"><Item Name="v" Value="{item:shop}/{item:kind}/{item:name}"/><Item Name="p"/></Section>'
    region = f"""<Item Name="shop" Css="h1"/><Item Name="name" Css="h1"/>
        <Region Name="R" Next=".next"><Item Name="kind" Css="h2"/>
        <Record Name="r" Css="li"><Item Name="name" Css="b"/>{details}</Record></Region>"""
    pages = {
        "/": "<h1>S</h1><h2>K</h2><li><b>a</b><a href=/d></a></li><li><a href=/d></a></li><a class=next href=/2>2</a>",
        "/2": "<h1>other</h1><li><b>c</b><a href=/d></a></li>",
        "/d": "<p>Details",
    }
    records = simulate(region, pages).tree["R"]["r"]
    assert [record["d"]["v"] for record in records] == ["S/K/a", None, "S/K/c"]
    assert simulate(region, pages, select="R/r/d/v").tree["R"]["r"][0] == {"d": {"v": "S/K/a"}}


def test_a_value_neither_makes_a_record_nor_hides_a_repeated_page():
    items = '<Item Name="name" Css="b"/><Item Name="from" Value="{page:url}"/>'
    paging = '<Next><Link Type="Static">/?p={page}</Link></Next>'
    region = f'<Region Name="R" MaxPages="9">{paging}<Record Name="r" Css="li">{items}</Record></Region>'
    run = simulate(region, lambda _fetch: "<li>Heading<li><b>a</b>")
    assert run.tree["R"] == [{"name": "a", "from": "http://shop.test/"}]
    assert tree_of(TEAS.format("", '<Item Name="v" Value="x"/>'), "<li><li>") == {"R": [{"v": "x"}, {"v": "x"}]}


@pytest.mark.parametrize(
    ("children", "reason"),
    [
        ('<Item Name="v" Value="{page:uri}"/>', "Did you mean page:url"),
        ('<Item Name="v" Value="{q}"/>', "Nothing fills"),
        ('<Item Name="v" Value="{env:KEY}"/>', "is a secret"),
        ('<Item Name="v" Value="{item:w}"/><Item Name="w"/>', "not an earlier Item"),
        ('<Item Name="w" Follow="a"/><Item Name="v" Value="{item:w}"/>', "link of its own"),
        ('<Item Name="w" Css="a" Multiple="True"/><Item Name="v" Value="{item:w}"/>', "is Multiple"),
        ('<Item Name="v" Value="x" Css="a"/>', "takes the place of"),
        ('<Section Name="s" Value="x"><Item Name="v"/></Section>', "Put it on an Item"),
    ],
)
def test_a_value_that_cannot_be_filled_is_refused(children, reason):
    with pytest.raises(wiccap_scrapy.RuleError, match=reason):
        extraction(children, "<p>")


@pytest.mark.parametrize(
    ("children", "warns"),
    [
        ('<Item Name="shop" Default="acme"/>', True),
        (TEAS.format("", '<Item Name="name" Css="b"/><Item Name="shop" Default="acme"/>'), True),
        (TEAS.format("", '<Item Name="name" Default="unnamed"/>'), False),
        ('<Item Name="shop" XPath="." Default="acme"/>', False),
    ],
)
def test_a_default_with_no_locator_warns_of_value(children, warns):
    result = extraction(children, "<li><b>Assam</b>")
    assert any("write Value" in warning for warning in result.warnings) == warns
    assert "Assam" in json.dumps(result.tree)


def test_a_recording_keeps_the_kind_of_page_and_ignores_the_time(tmp_path, serve):
    items = '<Item Name="link" Css="link"/><Item Name="at" Value="{page:fetched}"/>'
    feed = Reply(b"<shop><link>/a</link></shop>", headers={"Content-Type": "application/xml"})
    site = serve({"/": feed})
    (tmp_path / "r.xml").write_text(f'<Wiccap Name="T" Url="{site.url}/">{items}</Wiccap>')
    assert command("wiccap", "test", "r.xml", "--record", *QUICK, cwd=tmp_path).returncode == 0
    expected = json.loads((tmp_path / "r.recording/expected.json").read_text())
    assert expected == {"T": {"link": "/a", "at": "1970-01-01T00:00:00+00:00"}}
    assert command("wiccap", "test", "r.xml", cwd=tmp_path).returncode == 0
