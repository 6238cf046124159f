"""The files in state/ are the output of one small shop, built with Next.js 16.5 and with Nuxt 3.21.

The framework's own scripts are taken out of next.html, and a binary row out of next.rsc.
"""

import json
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from support import extraction, tree_of, value_of
from wiccap_scrapy.analysis.json_paths import json_paths_to
from wiccap_scrapy.output.causes import likely_cause
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByJson

STORY = 'Größe 😀 </script> line\n1:{"price":0}\n' * 40
PRODUCTS = {
    "name": ["Kettle ☕", "Mug"],
    "price": [24.5, 7],
    "label": ["$24.50", "$$7"],
    "brand.name": ["Señor Café", "Señor Café"],
    "added": ["2026-02-03T04:05:06.000Z", "2026-03-04T00:00:00.000Z"],
    "note": ["$1"],
    "code": [12345678901234567890, 2],
    "tags[]": ["steel", "1.7 l"],
    "stock.south": [0],
    "story": [STORY, "Short."],
}
NUXT_2 = (
    "<script>window.__NUXT__=(function(a,b,c,d){c.name='Acme';c.self=c;d[0]={size:'L'};return {layout:'default',"
    "data:[{product:{price:a,old:b,brand:c,sizes:d,added:new Date(86400000),tax:rate(a)}}]}}(9.5,null,{},Array(1)));"
    "</script>"
)
SVELTEKIT = (
    "<script>{__sveltekit_1 = {base: ''}; Promise.all([]).then(([kit, app]) => {kit.start(app, element, {node_ids: [0],"
    'data: [null,(function(a){a.name="Acme";return {type:"data",data:{product:{price:9.5,brand:a}},uses:{}}}({}))]'
    "});});}</script>"
)
FETCHED = SVELTEKIT + (
    '<script type="application/json" data-sveltekit-fetched>{"status":200,"body":"{\\"total\\":57}"}</script>'
    '<script type="application/json" data-sveltekit-fetched>{"status":200,"body":"No JSON"}</script>'
)
SVELTEKIT_DATA = (
    '{"type":"data","nodes":[null,{"type":"data","data":[{"product":1,"late":3},{"price":2},9.5,["Promise",4],1]}]}\n'
    '{"type":"chunk","id":1,"data":[{"stars":1},5]}\n'
)


def saved(name):
    return (Path(__file__).parent / "state" / name).read_text(encoding="utf-8")


def flight(*parts):
    pushes = (json.dumps([1, part]).replace("<", "\\u003c") for part in parts)
    return "".join(f"<script>self.__next_f.push({push})</script>" for push in pushes)


def nuxt(*rows):
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(rows)}</script>'


def read(path, page):
    return value_of(f'Json="{path}" TagFilter="Off"', page)


def read_all(path, page):
    return value_of(f'Json="{path}" Multiple="True" TagFilter="Off"', page)


@pytest.mark.parametrize("name", ["next.html", "next.rsc", "nuxt.html", "_payload.json"])
def test_a_real_apps_products_are_exact(name):
    assert {key: read_all(f"products[].{key}", saved(name)) for key in PRODUCTS} == PRODUCTS


@pytest.mark.parametrize(
    ("page", "path", "value"),
    [
        (saved("next.html"), "featured.brand.country", "MX"),
        (saved("next.html"), "after", "the bytes"),
        (saved("next.html"), "reviews[0].stars", 5),
        (saved("next.html"), "category.self.self.name", "Kitchen"),
        (saved("nuxt.html"), "data.product.price", 24.5),
        (saved("nuxt.html"), "state.* | [0].[count, open, coupon, total, big]", [0, False, "", 12, 0]),
        (saved("nuxt.html"), "app.baseURL", "/"),
        (saved("nuxt.html"), "[7]", "Kettle ☕"),
        (saved("nuxt.html"), "[5].price", 24.5),
        (NUXT_2, "data[0].product.price", 9.5),
        (NUXT_2, "product.[brand.self.name, sizes[0].size, added]", ["Acme", "L", "1970-01-02T00:00:00.000Z"]),
        (NUXT_2, "size", "L"),
        (SVELTEKIT, "data.product.brand.name", "Acme"),
        (SVELTEKIT, "product.price", 9.5),
        (FETCHED, "total", 57),
        (FETCHED, "body", '{"total":57}'),
        (SVELTEKIT_DATA, "data.product.price", 9.5),
        (SVELTEKIT_DATA, "nodes[1].data.late.stars", 5),
        (flight('1:{"a":"$2"}\n2:T2,$1'), "a", "$1"),
        (flight('1:{"a":1}\n'), "[1]", '1:{"a":1}\n'),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_path_gives_the_true_value(page, path, value):
    assert read(path, page) == value


def test_a_stream_may_be_split_anywhere():
    stream = saved("next.rsc")
    cuts = [0, *sorted(random.Random(1).sample(range(len(stream)), 200)), None]
    page = flight(*(stream[start:end] for start, end in pairwise(cuts)))
    assert read_all("products[].story", page) == PRODUCTS["story"]


def test_a_list_that_two_components_share_is_read_once():
    page = flight('1:[["$","$L3",null,{"products":"$2"}],["$","$L4",null,{"products":"$2"}]]\n2:[{"id":1},{"id":2}]\n')
    assert read_all("products[].id", page) == [1, 2]


def test_the_pages_own_literals_come_first():
    page = flight('1:{"name":"other"}\n') + '<script type="application/ld+json">{"name":"Mug"}</script>'
    assert read_all("name", page) == ["Mug"]


@pytest.mark.parametrize(
    "page",
    [
        flight('1:{"price":"$undefined","related":{"price":5}}\n'),
        flight('1:{"related":[{"price":5}]}\n2:["$","meta",null,{"price":"5"}]\n'),
        NUXT_2.replace("layout:'default'", "price:b"),
    ],
    ids=["undefined", "in a list", "null"],
)
def test_an_absent_value_is_not_filled_from_a_namesake(page):
    assert tree_of('<Item Name="v" Json="price" Optional="True"/>', page).get("v") is None


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (flight('1:{"price":"$7"}\n'), "missing or damaged"),
        (flight('1:{"price":"$2"}\n2:"$2"\n'), "missing or damaged"),
        (flight('1:{"price":"$1:other"}\n'), "missing or damaged"),
        (flight('1:{"price":"$@2"}\n2:E{"digest":"1"}\n'), "failed to make it"),
        (flight('1:{"price":"$Infinity"}\n'), "infinite"),
        (flight('1:{"price":1'), "cut off"),
        (flight('1:{"price":"$2"}\n2:T2,1.50 EUR'), "missing or damaged"),
        (flight('1:{"a":{"price":1},"b":{"price":2}}\n'), "Add the keys before it"),
        (nuxt({"price": 9}), "missing or damaged"),
        (nuxt({"price": 0}), "holds itself"),
        (nuxt({"price": 1}, ["Money", 2], 5), "Money"),
        (nuxt({"price": 1}, [-7, 2**31]), "limit"),
        (nuxt({"price": 1}, *([n + 2, n + 2] for n in range(80)), 1), "limit of 2,000,000 values"),
        (nuxt({"price": 1}, *([n + 2] for n in range(3000)), 1), "limit of 200 levels"),
        (nuxt({"price": 1}, 5).replace("5]", ""), "cut off"),
        (NUXT_2.replace("layout:'default'", "price:rate(a)"), "computes"),
    ],
    ids=lambda each: each[-30:],
)
def test_what_cannot_be_resolved_is_an_error(page, message):
    result = extraction('<Item Name="v" Json="price"/>', page)
    assert result.tree["T"].get("v") is None
    assert re.search(message, str(result.problems))


def test_the_authoring_tools_find_paths_in_the_state():
    for name, path in [("next.html", "products[0].price"), ("nuxt.html", "data.product.price")]:
        assert next(json_paths_to(WholePage(Page("http://shop.test/", saved(name))), "24.5")) == path


def test_a_miss_is_explained_from_the_state():
    page = WholePage(Page("http://shop.test/", saved("next.html")))
    assert "The nearest is 'products'" in likely_cause([ByJson("prodcts")], page, matched_elsewhere=False)
