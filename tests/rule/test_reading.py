import json
from pathlib import Path

import pytest
import xmlschema

from support import REPOSITORY, command, folder_pages
from wiccap_scrapy import RuleError, dump_rule, load_rule, parse_rule
from wiccap_scrapy.rule.schema import schema_text

APPENDIX_A = Path(__file__).with_name("appendix_a.xml")
CLEAN = """<?xml version="1.0" encoding="UTF-8"?>
<Wiccap Name="Café" Url="http://shop.test/">
  <Item Name="a" Multiple="True" TagFilter="Off"><Mapping><Locator Type="ByPattern"><LocatorPattern>
    <BeginPattern><![CDATA[<p>
 é]]></BeginPattern>
  </LocatorPattern></Locator></Mapping></Item>
</Wiccap>
"""


def problems(xml):
    with pytest.raises(RuleError) as caught:
        parse_rule(xml)
    return str(caught.value).splitlines()


def test_appendix_a_runs_as_printed(crawl, serve):
    site = serve(folder_pages(REPOSITORY / "examples/bbc"))
    result = crawl(APPENDIX_A, "-a", f"start_url={site.url}/index.html")
    expected = json.loads((REPOSITORY / "tests/expected/bbc.json").read_text().replace("SITE", site.url))
    assert result.code == 0, result.log
    articles = expected["BBC"]["World"]["ArticleList"]
    assert result.tree == {"World": {"ArticleList": articles, "Asia-Pacific": {}, "Americas": {}, "Business": {}}}


def test_a_comment_before_the_declaration_keeps_line_numbers():
    assert load_rule(APPENDIX_A).root.children[0].layout.line == 7


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.replace("UTF-8", "UTF-16").encode("utf-16-be"),
        CLEAN.replace("UTF-8", "UTF-16").encode(),
        CLEAN.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        CLEAN.replace("UTF-8", "ISO-8859-1").encode("utf-8-sig"),
        "\n  " + CLEAN,
        CLEAN.replace('"True"', '"true"').replace('"Off"', '" off "').replace("ByPattern", "bypattern"),
        CLEAN.replace('"Off"', '"False"'),
    ],
)
def test_a_rule_loads_the_same_however_it_was_saved(saved):
    assert parse_rule(saved) == parse_rule(CLEAN)


def test_the_short_and_the_long_form_read_into_one_model():
    short = '<Wiccap Url="http://a.test/"><Item Name="x" Follow="a" Css="p" Attr="id" Regex="."/></Wiccap>'
    long = """<Wiccap><Mapping><Link Type="Static"> http://a.test/ </Link></Mapping><Item Name="x"><Mapping>
      <Link Type="Dynamic"><Locator Type="ByPath" Css="a"/></Link><Locator Type="ByPath" Css="p" Attr="id"/>
      <Mapping><Locator Type="ByRegex" Regex="."/></Mapping></Mapping></Item></Wiccap>"""
    assert parse_rule(short) == parse_rule(long)


def test_all_errors_come_at_once_with_line_cause_and_fix(tmp_path):
    (tmp_path / "bad.xml").write_text("""<Wiccap Name="x" Url="http://a.test/{qq}">
      <Param Name="q"/>
      <Regoin Name="r"/>
      <Record Name="b" CSS="li" Key="nmae" Repetitive="maybe">
        <Item Name="name" Css="a::text"/>
        <Item Name="name" XPath="//a[" Regex="("/>
        <Item Css="b"/>
        <Item Name="l"><Mapping><Link><Locator Type="ByPath"/></Link></Mapping></Item>
      </Record>
    </Wiccap>""")
    done = command("wiccap", "check", "bad.xml", cwd=tmp_path)
    assert done.returncode == 2
    expected = [
        (1, "Did you mean q?"),
        (3, "Did you mean Region?"),
        (4, "Did you mean Css?"),
        (4, "Use one of: False, True"),
        (4, "Did you mean name?"),
        (5, "Leave out ::text"),
        (6, "sibling on line 5"),
        (6, "not valid XPath"),
        (6, "not a valid regular expression"),
        (7, "needs a Name"),
        (8, "<Link> needs a Type"),
        (8, "needs Css, XPath or Attr"),
    ]
    lines = done.stderr.splitlines()
    for number, text in expected:
        assert any(line.startswith(f"bad.xml:{number}: error: ") and text in line for line in lines), (text, lines)
    assert len(lines) == len(expected)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("", "Start with <Wiccap>"),
        ("<html/>", "starts with <Wiccap>"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><Wiccap/>', "no DTD"),
        ('<Wiccap Url="http://a.test/?a=1&b=2"/>', "&amp;"),
        ("<Wiccap>\n<Section>\n</Wiccap>", "Close the <Section> of line 2"),
        ('<Wiccap Name="Café"/>'.encode("latin-1"), "Save it as UTF-8"),
        (b'<?xml version="1.0" encoding="hex"?><Wiccap/>', "Save it as UTF-8"),
        ('<Wiccap Version="2"/>', "Upgrade"),
        ("<Wiccap>" + "<Section>" * 70, "limit of 64"),
        ("<Wiccap>" + " " * 3_000_000, "limit of 2 MB"),
        ('<Wiccap><Item Name="_a"/></Wiccap>', "start with _"),
        ('<Wiccap><Item Name="a" Css=""/></Wiccap>', "leave the attribute out"),
        ('<Wiccap><Item Name="a">h1</Item></Wiccap>', "can't hold the text"),
        ('<Wiccap><Item Name="a" Css="a" XPath="b"/></Wiccap>', "not both"),
        ('<Wiccap><Item Name="a" Required="True" Optional="True"/></Wiccap>', "contradict"),
        ('<Wiccap><Param Name="out"/></Wiccap>', "is taken"),
        ('<Wiccap Url="http://[bad"/>', "not a valid URL"),
        ('<Wiccap><Region MaxPages="0" Next="a"/></Wiccap>', "whole number from 1"),
        ("<Wiccap><Region><Next/><Record/></Region></Wiccap>", "must hold one <Link>"),
        ("<Wiccap><Login/></Wiccap>", "must hold one <Form>"),
        ('<Wiccap><Section Name="a" Like="b"/><Section Name="b" Like="a"/></Wiccap>', "circle"),
        ('<Wiccap Name="w"><Section Name="a" Like="w"/></Wiccap>', "for ever"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_rule_is_refused_with_its_fix(xml, message):
    assert message in "\n".join(problems(xml))


def test_likes_that_multiply_are_refused():
    levels = (
        f'<Section Name="s{n}"><Section Name="a" Like="s{n + 1}"/><Section Name="b" Like="s{n + 1}"/></Section>'
        for n in range(30)
    )
    assert "limit of 20,000 nodes" in problems(f'<Wiccap>{"".join(levels)}<Section Name="s30"/></Wiccap>')[0]


def test_check_draws_the_tree_and_gives_warnings(tmp_path):
    (tmp_path / "r.xml").write_text(
        '<Wiccap Name="W"><Region Name="L"><Record Name="R" Css="li" NumOfItem="2">'
        '<Item Name="a" XPath="//b"/></Record></Region></Wiccap>'
    )
    done = command("wiccap", "check", "r.xml", cwd=tmp_path)
    assert done.returncode == 0
    assert [line.split()[-2:] for line in done.stdout.splitlines()][2:] == [["Record,", "repeats"], ["a", "Item"]]
    assert "NumOfItem is 2" in done.stderr
    assert "searches the whole page" in done.stderr


@pytest.mark.parametrize("path", sorted((REPOSITORY / "rules").glob("*.xml")), ids=lambda path: path.name)
def test_bundled_rules_fit_the_schema_and_round_trip(path):
    rule, schema = load_rule(path), xmlschema.XMLSchema(schema_text())
    schema.validate(str(path))
    schema.validate(dump_rule(rule))
    assert parse_rule(dump_rule(rule)) == rule
