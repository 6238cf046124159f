import json

import pytest

from support import command
from wiccap_scrapy import parse_rule
from wiccap_scrapy.api import extract_page
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.output.explain import Explanation
from wiccap_scrapy.page.page import Page


@pytest.mark.parametrize(
    ("attributes", "page", "cause"),
    [
        ('Css="li.hit"', "<ul></ul><script>add('hit')</script>", "only in a script"),
        ('Css="li"', '<div id=app></div><script src="app.js"></script>', 'Render="True"'),
        ('Css="#total"', "<b id=total></b><script src=a.js></script>", "the match is empty"),
        ('Css=".prise"', "<b class=price>1</b>", "nearest is 'price'"),
        ('Label="Wieght"', "<dt>Weight<dd>1", "nearest is 'weight'"),
        ('Css="a" Attr="alt"', "<a title=x>y</a>", "no attribute alt"),
        ('Begin="a" End="z"', "a b", "no end follows"),
        ('Json="b"', '{"a": 1}', "has the keys a"),
        ('Css="b"', '{"a": 1}', "Use Json"),
        ('Css="li"', "<input type=password>", "login page"),
        ('Css="li"', "<iframe src=x></iframe>", 'Follow="iframe"'),
        ('Css="table.prices > tr"', "<table class=prices><tr><td>1</table>", "puts a tbody"),
        ('XPath="//table[1]/tr/td"', "<table><tr><td>1</table>", "puts a tbody"),
        ('XPath="//table/tbody/tr/th"', "<table><tr><td>1</table>", "nothing like it"),
        ('Follow="b" Css="p"', "<b>x</b>", "no link in it"),
    ],
)
def test_a_miss_gets_its_likely_cause(attributes, page, cause):
    plan = compile_rule(parse_rule(f'<Wiccap><Item Name="v" {attributes}/></Wiccap>'))
    explanation = Explanation(plan)
    extract_page(plan, Page("http://shop.test/", page), explanation.observe)
    assert cause in str(explanation).splitlines()[-1]


STATE = """<script id="__NUXT_DATA__">[{"data":1},{"$f3xQ":2},{"items":3},[4],{"name":5,"priceCents":6},"Jug",1999]</script>"""


@pytest.mark.parametrize(
    ("node", "place"),
    [
        ('<Item Name="v" Css=".price"/>', "the page's data has '1999' at Json='data.*[].items[].priceCents'"),
        ('<Item Name="v" Json="product.name"/>', "'Jug' at Json='data.*[].items[].name'"),
        ('<Region Name="L"><Record Name="item" Css="li"><Item Name="v"/></Record></Region>', "Json='data.*[].items'"),
        ('<Region Name="L"><Record Name="R" Json="data.*[].items[]"><Item Name="v" Json="price"/></Record></Region>', "this scope's data has '1999' at Json='priceCents'"),
    ],
)  # fmt: skip
def test_a_miss_is_sought_in_the_embedded_state(node, place):
    plan = compile_rule(parse_rule(f"<Wiccap>{node}</Wiccap>"))
    explanation = Explanation(plan)
    extract_page(plan, Page("http://shop.test/", f"<p>Shop</p>{STATE}"), explanation.observe)
    assert place in str(explanation)


def test_explain_shows_each_node_and_leaves_the_data_alone(tmp_path):
    (tmp_path / "r.xml").write_text("""<Wiccap Name="T"><Region Name="L"><Record Name="R" Css="li.p">
      <Item Name="n" Css="b"/><Item Name="h" Css="h1"/><Section Name="d" Follow="a"><Item Name="x"/></Section>
    </Record></Region></Wiccap>""")
    (tmp_path / "p.html").write_text("<h1>H</h1><li class=p><b>Pen\x1b[2J</b><a href=x></a><li class=p>Ink")
    done = command("wiccap", "extract", "--explain", "r.xml", "p.html", cwd=tmp_path)
    assert len(json.loads(done.stdout)["T"]["L"]) == 1
    for line in (
        'R (line 1)  Css="li.p"',
        "matched 2: <li.p>",
        "missed 1 of 2, first in <li.p> 'Ink'",
        "not below its parent",
        "behind a link",
    ):
        assert line in done.stderr
    assert "\x1b" not in done.stderr
