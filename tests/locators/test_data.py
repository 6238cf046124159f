import gzip

import pytest

from support import extraction, value_of

LD = '<script type="application/ld+json">{}</script>'
ATOM = """<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:dc="urn:dc"><entry>
  <title>a &lt;b&gt;</title><link href="/1"/><dc:creator>Desk</dc:creator>
  <summary type="html"><![CDATA[<p>Hi &amp; bye</p>]]></summary></entry></feed>"""


@pytest.mark.parametrize(
    ("attributes", "page", "value"),
    [
        ('Json="sku"', "<script>var item = {sku: 'A7', stock: 3,};</script>", "A7"),
        ('Css="script" Json="stock"', "<script>f()</script><script>var item = {sku: 'A7', stock: 3,};</script>", 3),
        ('Json="sku"', "<script>function f(a) { if (a[0]) { g({sku: 'A7'}); } }</script>", "A7"),
        ('Json="stock"', LD.format('{"sku": "A7", "stock": 3};'), 3),
        ('Json="sku"', LD.format('{"name": "x"}') + LD.format('//<![CDATA[\n{"sku": "A7"}\n//]]>'), "A7"),
        ('Json="sku"', """<script>x = JSON.parse('{"sku": "A7"}')</script>""", "A7"),
        ('Css="p" Attr="data-x" Json="a"', '<p data-x="{&quot;a&quot;: false}">', False),
        ("""Begin="b =" End=";" Json="n" """, "<script>a = {n: 1}; b = {n: 0};</script>", 0),
        ('Json="a"', '{"a": "&amp; <b>z</b>"}', "& z"),
        ('Json="a"', '{"a": "x<y"}', "x<y"),
        ('Json="a"', '{"a": 12345678901234567890}', 12345678901234567890),
        ('Json="a"', '{"a": NaN}', None),
        ('Json="a"', '{"a": 1e999}', "1e999"),
        ('Json="a" Multiple="True"', '{"a": [1, null, "b"]}', [1, "b"]),
        ('Json="a" Type="Link"', '{"a": "/x?a=1&copy;"}', "http://shop.test/x?a=1&copy;"),
        ('Json="length(a)"', '{"b": 1}', None),
        ('Css="entry title"', ATOM, "a <b>"),
        ('XPath="//entry/dc:creator"', ATOM, "Desk"),
        ('Css="summary"', ATOM, "Hi & bye"),
        ('Css="link" Type="Link"', ATOM, "http://shop.test/1"),
        (
            'Css="item link" Type="Link"',
            "<rss><channel><item><link>/1</link></item></channel></rss>",
            "http://shop.test/1",
        ),
        ('Css="loc"', gzip.compress(b"<urlset><url><loc>u</loc></url></urlset>", mtime=0), "u"),
        ('Css="p"', '<?xml version="1.0"?><!DOCTYPE html><html><p>a&nbsp;b', "a b"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_values(attributes, page, value):
    assert repr(value_of(attributes, page)) == repr(value)


@pytest.mark.parametrize(
    ("page", "reason"), [('{"a": [{"a": 1}, {"a"', "cut off"), ("<rss><channel><a>1</a><item>", "not well-formed")]
)
def test_a_cut_off_document_is_an_error_not_a_shorter_list(page, reason):
    result = extraction('<Item Name="v" Json="a"/>' if page[0] == "{" else '<Item Name="v" Css="a"/>', page)
    assert result.tree["T"]["v"] is None
    assert reason in result.problems[0]


@pytest.mark.parametrize(
    "image",
    [
        '<img src="data:image/gif;base64,AAAA" data-src="/i/mug.jpg">',
        '<img src="spacer.gif" data-original="/i/mug.jpg">',
        '<img srcset="/i/s.jpg 200w, /i/mug.jpg 800w,/i/m.jpg 400w">',
        '<picture><source srcset="/i/mug.jpg"><img></picture>',
        '<img src="data:,"><noscript><img src="/i/mug.jpg"></noscript>',
        "<div class=i style=\"background: url('/i/mug.jpg')\"></div>",
    ],
)
def test_the_real_address_of_an_image(image):
    assert value_of('Type="Image" Css="img, .i"', image) == "http://shop.test/i/mug.jpg"


@pytest.mark.parametrize("opener", ["\\'", '\\"', "/* "])
def test_a_literal_that_is_never_closed_does_not_hide_an_earlier_one(opener):
    page = f"<script>var a = {{price: 4}}; var b = {{k: 1, {opener * 100_000}</script>"
    assert value_of('Json="price"', page) == 4
