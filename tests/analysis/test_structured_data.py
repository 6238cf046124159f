import json

import pytest

from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.analysis.structured_data import StructuredData
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

SHOP = {"@type": "Organization", "name": "Shop"}
MUG = {"@type": "Product", "name": "Mug", "brand": {"name": "Acme"}, "offers": [{"price": "7.50"}, {"price": "9"}]}


def page_of(*documents, body=""):
    scripts = "".join(f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in documents)
    return Page(url="http://shop.test/", source=scripts + body)


def by_path(named):
    return {each.path: each for each in named}


def read(named, page, multiple=False):
    return next(read_values(named.item(multiple), [WholePage(page)]))


@pytest.mark.parametrize("documents", [[MUG], [SHOP, MUG], [[SHOP, MUG]], [{"@graph": [SHOP, MUG]}]])
def test_a_locator_goes_by_type_and_key_whatever_the_wrapping(documents):
    price = by_path(StructuredData(page_of(MUG)).declared)["Product", "offers", "price"]
    assert (price.name, price.values) == ("price", ("7.50", "9"))
    assert read(price, page_of(*documents)) == ("7.50",)
    assert read(price, page_of(*documents), multiple=True) == ("7.50", "9")


def test_every_named_value_is_what_its_locator_reads():
    body = """<meta property="og:title" content="A mug"><script>window.state = {item: {id: 7, tags: ['a', 'b']}}</script>
    <div itemscope itemtype="https://schema.org/Book"><p itemprop=author itemscope><b itemprop=name>Anonymous</b></p>
    <h1 itemprop=name>Beowulf</h1></div>"""
    page = page_of([{"@graph": [{**MUG, "@type": ["Product", "Thing"]}]}], {"sku": "M-1"}, body=body)
    data = StructuredData(page)
    named = by_path(data.declared + data.state)
    assert named["Book", "name"].values == ("Beowulf",)
    assert named["Book", "author", "name"].name == "author"
    assert {("og", "title"), ("item", "tags"), ("Thing", "sku"), ("Product", "brand", "name")} <= set(named)
    assert all(read(each, page, multiple=True) == each.values for each in named.values())


def test_a_broken_script_costs_only_its_own_values():
    page = page_of(MUG, body='<script type="application/ld+json">{"cut": </script>')
    assert by_path(StructuredData(page).declared)["Product", "name"].values == ("Mug",)


def test_a_value_is_shown_only_where_it_is_an_elements_whole_text():
    data = StructuredData(page_of(MUG, body="<p>An Acme mug</p><b>Ac<i>me</i></b>"))
    assert [element.tag for element in data.shown_at("Acme")] == ["b"]
    assert [named.name for named in data.naming("ACME")] == ["brand"]
