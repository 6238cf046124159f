import pytest

from support import extraction, value_of
from wiccap_scrapy import parse_rule
from wiccap_scrapy.api import extract_page
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.page.page import Page

XML = '<Items><Item ID="7"><link>/a</link><fullName><![CDATA[A & <B>]]></fullName><e/><f>1</f></Item></Items>'
XHTML = """<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/></head>
<body><p><a id="top"/>one<br/><![CDATA[a < b]]></p><script>//<![CDATA[
x = {a: "<i/>"} //]]></script></body></html>"""
META_JSON = '{"a": "café", "b": "<meta charset=koi8-r>"}'


def read(attributes, page):
    rule = parse_rule(f'<Wiccap Name="T"><Item Name="v" {attributes}/></Wiccap>')
    return extract_page(compile_rule(rule), page)


@pytest.mark.parametrize(
    ("content_type", "body", "attributes", "value"),
    [
        ("application/xml", XML, 'Css="Item link"', "/a"),
        ("Text/XML; charset=utf-8", XML, 'XPath="//fullName"', "A & <B>"),
        ("application/vnd.shop+xml", XML, 'Css="e"', None),
        ("application/xml", XML, 'XPath="//item[@id=7]/fullname"', "A & <B>"),
        ("application/xml", XML, 'Css="items > ITEM" Attr="id"', "7"),
        ("application/xml", "<table><row><link>/a</link></row></table>", 'Css="link"', "/a"),
        ("application/xml", "<r><a><![CDATA[<meta charset=koi8-r>]]></a><b>é</b></r>", 'Css="b"', "é"),
        ("text/xml", '<?xml version="1.0" encoding="koi8-r"?><r>И<meta/></r>'.encode("koi8-r"), 'Css="r"', "И"),
        ("application/xhtml+xml", XHTML, 'Css="p"', "one a < b"),
        ("application/xhtml+xml", XHTML, 'Css="a"', None),
        ("application/xhtml+xml", XHTML, 'Json="a"', "<i/>"),
        ("application/json", META_JSON, 'Json="a"', "café"),
        ("application/ld+json", ")]}',\n" + META_JSON, 'Json="a"', "café"),
        ("application/json; charset=iso-8859-1", META_JSON.encode("latin-1"), 'Json="a"', "café"),
        ("application/json", META_JSON.encode("utf-16"), 'Json="a"', "café"),
        ("application/json", 'f({"a": 1, "b": "<script>x</script>"});', 'Json="a"', 1),
        # Sites that mislabel
        ("text/html", META_JSON, 'Json="a"', "café"),
        ("text/html", "<rss><link>/a</link></rss>", 'Css="link"', "/a"),
        ("text/plain", "<meta charset=koi8-r><p>И".encode("koi8-r"), 'Css="p"', "И"),
        ("application/json", "<p>a<script>x = {a: 1}</script>", 'Json="a"', 1),
        ("application/xml", "<!DOCTYPE html><P>a&nbsp;b<br>c", 'Css="p"', "a b c"),
        ("application/xml", "<ul><li>a<li>b</ul>", 'Css="li + li"', "b"),
        ("text/xml", "<table><tr><td>a<b>b</b></td></tr></table>", 'Css="tbody td"', "ab"),
        ("text/xml", "<shops><name>A & B</name></shops>", 'Css="name"', "A & B"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_content_type_picks_the_parser_and_the_charset(content_type, body, attributes, value):
    page = Page.from_bytes("http://shop.test/", body if isinstance(body, bytes) else body.encode(), content_type)
    stored = Page(page.url, page.source, page.kind, page.encoding)  # As recordings and samples keep it.
    assert [read(attributes, each).tree["T"]["v"] for each in (page, stored)] == [value, value]


@pytest.mark.parametrize(
    ("content_type", "body", "attributes", "reason"),
    [
        ("application/xml", XML[:-20], 'Css="link"', "not well-formed"),
        ("application/json", '{"a": 1, "b": }', 'Json="a"', "not valid JSON"),
    ],
)
def test_a_broken_document_is_an_error(content_type, body, attributes, reason):
    assert reason in read(attributes, Page.from_bytes("http://shop.test/", body.encode(), content_type)).problems[0]


def feed(doctype, title):
    return f'<?xml version="1.0"?>\n{doctype}<rss><title note="{title}">{title}<![CDATA[&x;]]></title></rss>'


@pytest.mark.parametrize(
    ("doctype", "title", "value"),
    [
        ('<!DOCTYPE rss [<!ENTITY nbsp "&#160;">]>', "a&nbsp;b&amp;", "a b&"),
        ("""<!DOCTYPE rss [<!-- ]> ' --><!ENTITY a '"&b;" ]>'><!ENTITY b "&#38;#60;">]>""", "&a;", '"<" ]>'),
        ('<!DOCTYPE rss SYSTEM "rss-0.91.dtd">', "caf&eacute;", "café"),
        ('<!DOCTYPE rss [<!ENTITY % lat1 SYSTEM "lat1.ent"> %lat1;]>', "caf&eacute;", "café"),
    ],
)
def test_a_feed_may_use_the_entities_that_it_declares(doctype, title, value):
    assert value_of('Css="title" Attr="note"', feed(doctype, title)) == value
    assert value_of('Css="title"', feed(doctype, title)) == f"{value} &x;"


def test_entities_neither_read_files_nor_grow_without_limit(tmp_path):
    (tmp_path / "private").write_text("private text")
    tenfold = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(12))
    for declarations, reason in [
        (f'<!ENTITY e0 SYSTEM "{(tmp_path / "private").as_uri()}">', "never read"),
        (f'{tenfold}<!ENTITY e12 "ha">', "limit of 10,000,000"),
        ('<!ENTITY e0 "&e0;">', "limit of 20"),
        ("", "not well-formed"),
    ]:
        result = extraction('<Item Name="v" Css="title"/>', feed(f"<!DOCTYPE rss [{declarations}]>", "&e0;"))
        assert result.tree["T"]["v"] is None
        assert reason in result.problems[0]


def rows(count, locator):
    page = "<h1>Shop</h1><i>a</i><i>b</i>" + "".join(f"<div class=row><p><b>{n}</b></p>" for n in range(count))
    items = '<Item Name="title" Css="h1"/><Item Name="menu" Css="i" Multiple="True"/>'
    record = f'<Record Name="r" {locator}><Item Name="n" Regex="\\d+"/></Record>'
    return extraction(f'{items}<Region Name="R">{record}</Region>', page)


@pytest.mark.parametrize("locator", ['Css=".row"', 'Css=".row > p > b"', 'XPath="//b/text()"'])
def test_rows_that_nest_past_the_depth_limit_are_an_error(locator):
    assert len(rows(400, locator).tree["T"]["R"]) == 400
    result = rows(2000, locator)
    assert ["depth limit of 512" in problem for problem in result.problems] == [True]
    assert (result.tree["T"]["title"], result.tree["T"]["menu"]) == ("Shop", ["a", "b"])


def test_patterns_give_all_rows_past_the_depth_limit():
    result = rows(2000, 'Begin="&lt;div class=row>"')
    assert (len(result.tree["T"]["R"]), result.ok) == (2000, True)


@pytest.mark.parametrize("closed", [(), (0, 2), (1, 3), (0, 1, 3)])
@pytest.mark.parametrize("wrappers", [0, 1, 6])
@pytest.mark.parametrize("locator", ['Css="i"', 'Begin="&lt;i>" End="&lt;/i>"', 'Regex="sale \\d"'])
def test_a_row_that_is_left_open_takes_no_value_from_the_next(closed, wrappers, locator):
    sales = [None, "sale 1", None, "sale 3"]
    cells = (f"<b>{n}</b> {f'<i>{sale}</i>' if sale else ''}" for n, sale in enumerate(sales))
    listed = "".join(f"<div class=row>{cell}{'</div>' if n in closed else ''}" for n, cell in enumerate(cells))
    items = f'<Item Name="n" Css="b" Multiple="True"/><Item Name="sale" {locator}/>'
    record = f'<Region Name="R"><Record Name="r" Css=".row">{items}</Record></Region>'
    result = extraction(record, "<div>" * wrappers + listed + "</div>" * wrappers)
    assert result.tree["T"]["R"] == [{"n": [str(n)], "sale": sale} for n, sale in enumerate(sales)]


def test_rows_that_nest_on_purpose_keep_what_they_hold():
    page = "<div class=row><b>1</b><div class=row><b>2</b></div></div><div><p>Left open"
    record = '<Record Name="r" Css=".row"><Item Name="n" Css="b" Multiple="True"/></Record>'
    assert extraction(f'<Region Name="R">{record}</Region>', page).tree["T"]["R"] == [{"n": ["1", "2"]}, {"n": ["2"]}]


@pytest.mark.parametrize(("count", "wanted", "is_ok"), [(5, 5, True), (2000, 0, False)])
def test_a_selector_for_children_finds_the_rows_inside_an_open_one(count, wanted, is_ok):
    result = rows(count, 'Css="body > .row"')
    assert (len(result.tree["T"]["R"] or []), result.ok) == (wanted, is_ok)
