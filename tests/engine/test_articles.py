import json

import pytest

from support import tree_of, value_of

PROSE = [f"Paragraph {word} tells at some length how the leaves are picked, dried, rolled and packed for {word} buyers." for word in ("one", "two", "three", "four")]  # fmt: skip
ARTICLE = f"""<html><head><title>Tea</title></head><body>
<header><nav><a href="/">Home</a> <a href="/shop">Shop all of our teas</a></nav></header>
<main><article><h1>How tea is made</h1><p>{PROSE[0]}</p>
<figure><img class="photo" src="data:image/gif;base64,R0lGOD" data-src="/leaf.jpg" alt="A leaf"></figure>
<h2>Steps</h2><p>{PROSE[1]}</p><ol><li>Pick</li><li>Dry the leaves slowly in the shade</li></ol>
<div class="share-buttons social"><a href="https://social.test/">Share this with a friend</a><img src="/icon.png"></div>
<pre><code class="language-python">if dry:\n    roll()</code></pre>
<p>{PROSE[2]} <a href="../sencha">More</a></p>
<table><tr><th>Tea</th><th>Heat</th></tr><tr><td>Sencha</td><td>70</td></tr></table><p>{PROSE[3]}</p></article>
<section id="comments" class="comments"><h3>Comments</h3><p>I have always wondered about this, and now I know, thanks.</p></section>
</main><footer><p>Copyright by the tea shop, with all rights reserved.</p></footer></body></html>"""


def test_the_main_content_as_markdown():
    assert value_of('Main="True" As="Markdown"', ARTICLE, url="http://shop.test/blog/tea").split("\n\n") == [
        "# How tea is made",
        PROSE[0],
        "![A leaf](http://shop.test/leaf.jpg)",
        "## Steps",
        PROSE[1],
        "1. Pick\n2. Dry the leaves slowly in the shade",
        "```python\nif dry:\n    roll()\n```",
        f"{PROSE[2]} [More](http://shop.test/sencha)",
        "| Tea | Heat |\n| --- | --- |\n| Sencha | 70 |",
        PROSE[3],
    ]


def test_the_main_content_is_a_scope_and_leaves_the_page_whole():
    inside = '<Item Name="images" Css="img" Type="Image" Multiple="True"/><Item Name="title" Css="h1"/>'
    tree = tree_of(f'<Section Name="s" Main="True">{inside}</Section><Item Name="menu" Css="nav a"/>', ARTICLE)
    assert tree == {"s": {"images": ["http://shop.test/leaf.jpg"], "title": "How tea is made"}, "menu": "Home"}


@pytest.mark.parametrize("page", ["", "<div id=app></div>", "<frameset></frameset>", '{"a": 1}'])
def test_a_page_with_no_main_content_is_a_miss(page):
    assert value_of('Main="True" As="Text"', page) is None


@pytest.mark.parametrize(
    ("attributes", "page", "expected"),
    [
        ('Css="div" As="Text"', "<div><p>a  b<br>c</p><script>x</script><ul><li>d</ul></div>", "a b\nc\n\n- d"),
        ('Css="td" As="Markdown"', "<table><tr><td>a <b>b</b><td>c</table>", "a **b**"),
        ('Css="pre" As="Text"', "<pre>a\n  b</pre>", "a\n  b"),
        ('Label="Notes" As="Text"', "<dl><dt>Notes<dd>a<br>b</dl>", "a\nb"),
        ('Begin="[" End="]" As="Text"', "<p>[a &amp; b<br>c]", "a & b\nc"),
        ('Css="p" Attr="title" As="Text"', '<p title="1 < 2\nb">x', "1 < 2\nb"),
        ('Json="body" As="Markdown"', json.dumps({"body": "<p>a <a href='/b'>b</a></p>"}), "a [b](http://shop.test/b)"),
        ('Json="body" As="Text"', json.dumps({"body": "a\n\nb & c"}), "a\n\nb & c"),
        ('Css="description" As="Markdown"', '<?xml version="1.0"?><rss><description>&lt;p>a &lt;b>b&lt;/b>&lt;/p></description></rss>', "a **b**"),
        ('Css="p" As="Markdown"', '<p>&lt;script> [a](b) <a href=" JavaScript:x()">c</a>', r"\<script> \[a\](b) c"),
    ],
)  # fmt: skip
def test_prose_after_any_locator(attributes, page, expected):
    assert value_of(attributes, page) == expected


def test_no_html_of_the_site_gets_into_a_markdown_table():
    page = "<table><tr><th>a<tr><td><ul><li onclick=x()>b</ul></table>"
    assert "<" not in value_of('Css="table" As="Markdown"', page)
