import random
import re
from urllib.parse import urljoin

import pytest
from ada_url import join_url, normalize_url
from itemloaders import ItemLoader
from itemloaders.processors import Compose, MapCompose, TakeFirst

from support import tree_of, value_of
from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.urls import resolve


@pytest.mark.parametrize(
    ("attributes", "page", "value"),
    [
        ('Css="#p > tbody > tr > td"', "<table id=p><tr><td>42</table>", "42"),
        ('XPath="/html/body/table/tbody/tr/td"', "<table id=p><tr><td>42</table>", "42"),
        (
            'Css="div"',
            "<div>Big <b>red</b> <b>k</b>ite<p>In stock</p><script>t()</script></div>",
            "Big red kite In stock",
        ),
        ('Css="p"', "<p>a<br>b&nbsp;&amp;<!-- x --><style>y</style>\n c", "a b & c"),
        ('Css="title"', "<title>T</title>", "T"),
        ("", "<title>T</title><p>a", "a"),
        ('Css="p" TagFilter="Off"', "<p>a <B>b</B> &amp;</p>", "a <B>b</B> &amp;"),
        ('Css="li" TagFilter="Off"', "<ul><li><i>a</i><li>b</ul>", "<i>a</i>"),
        ('Css="a" Attr="Title"', '<a>x</a><a title="1 &lt; 2 <b>">y</a>', "1 < 2 <b>"),
        ('Css="a" Attr="class"', '<a class="x y">', "x y"),
        ('XPath="//p/text()"', "<p> <b>x</b> y</p>", "y"),
        ('XPath="count(//p)"', "<p><p>", "2"),
        ('XPath="//a/@href" Type="Link"', '<a href=" ../x ">', "http://shop.test/x"),
        ('Css="h3" Type="Link"', '<base href="/b/"><h3><a href="x#y">', "http://shop.test/b/x#y"),
        ('Css="b" Multiple="True"', "<b>1</b><b></b><b>2</b>", ["1", "2"]),
        ('Css="i" Multiple="True"', "<b>1</b>", []),
        ('Css="p" Regex="\\d+"', '<p class="c1">no <b>7</b>5', "75"),
        ('Css="p" Regex="\\d+"', '<p class="c1">none', None),
        ('Css="p" Regex="(\\w+)," Multiple="True"', "<p>a, b,<p>c,", ["a", "b", "c"]),
        ('Css="p" Regex="id=&quot;(\\d+)"', '<p id="12">x', "12"),
        ('Css="script" Regex="n = (\\d+)"', "<script>a()</script><script>n = 4</script>", "4"),
        ('Regex="n = (\\d+)"', "<script>n = 4</script>", "4"),
        ('Css="div"', "<div>" * 20_000 + "deep", "deep"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_values(attributes, page, value):
    assert value_of(attributes, page) == value


def test_a_missing_item_shifts_nothing():
    rule = '<Region Name="L"><Record Css="li"><Item Name="n" Css="b"/><Item Name="q" Css="i"/></Record></Region>'
    records = tree_of(rule, "<li><b>Pen</b><i>2</i><li><b>Ink</b><li><b>Pad</b><i>5</i><li>")["L"]
    assert [tuple(record.values()) for record in records] == [("Pen", "2"), ("Ink", None), ("Pad", "5")]


def test_scope_is_the_records_own_element():
    items = '<Item Name="t"/><Item Name="u" Type="Link" Css=":scope"/><Item Name="i" Attr="id"/><Item Name="b" Css=":scope > b"/>'
    tree = tree_of(f'<Record Name="R" Css="a">{items}</Record>', '<a id=k href="x"><i><b>1</b></i><b>2</b></a>')
    assert tree["R"] == {"t": "12", "u": "http://shop.test/x", "i": "k", "b": "2"}


def test_a_compiled_item_is_an_item_loader_processor():
    plan = compile_rule(parse_rule('<Wiccap><Item Name="name" Css="h1"/></Wiccap>'))

    class Loader(ItemLoader):
        name_in = Compose(plan.nodes[1].processor, MapCompose(str.upper))
        name_out = TakeFirst()

    loader = Loader()
    loader.add_value("name", WholePage(Page("http://shop.test/", "<h1>Mug</h1>")))
    assert loader.load_item() == {"name": "MUG"}


def test_links_keep_the_spelling_that_urljoin_gives_wherever_that_is_right():
    rng = random.Random(0)
    bases = [
        "http://a.test",
        "https://u@a.test:81/x/y.html?q=/1#f",
        "http://a.test/x//y/../",
        "http://a.test/x;p",
        "file:///x/y",
    ]
    bases += ["http://a.test?q=/1/", "http://a.test/x#/f/", "http://a.test/x;p/./y/..", "http://a.test/"]
    pieces = ["/", "/", "a", "b.html", ".", "..", "?", "q=1", "#", ";", ":", "%2F", "é", " ", "&", "-"]
    for _ in range(5000):
        base, reference = rng.choice(bases), "".join(rng.choices(pieces, k=rng.randint(0, 5))).strip()
        if not re.search(r"[?#](#|$)", reference) and not reference.startswith("//"):
            ours, plain, standard = resolve(base, reference), urljoin(base, reference), join_url(base, reference)
            assert normalize_url(ours) == standard, (base, reference)
            assert ours == plain or normalize_url(plain) != standard, (base, reference)
