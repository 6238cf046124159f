"""Learns and infers lists from JSON responses and embedded state."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.apps import PRODUCTS, shown_price
from support.simulation import simulate
from wiccap_scrapy import dump_rule
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.learn.learn import PageExample, is_one_of_a_list, learn
from wiccap_scrapy.page.page import Page

START = "http://shop.test/"
ALL = [{key: each[key] for key in ("id", "slug", "name", "priceCents")} for each in PRODUCTS[:14]]
CATEGORIES = [{"id": number, "name": f"Room {number}"} for number in range(20)]


def shown(product):
    return {"title": product["name"], "price": shown_price(product)}


def rows(products):
    return [{"title": each["name"], "price": each["priceCents"] / 100} for each in products]


def html(state, cards=(), more=""):
    entry = '<li class="card"><a href="/p/{slug}">{name}</a> <b class="price">{0}</b> <i>Ships today</i></li>'
    entries = "".join(entry.format(shown_price(each), **each) for each in cards)
    return f"<!doctype html><title>Shop</title><main><h1>Shop</h1><ul>{entries}</ul>{more}</main>{state}"


def script(data):
    return f'<script type="application/json">{json.dumps(data)}</script>'


def flight(*props, first_row=1):
    stream = "".join(f"{row:x}:{json.dumps(['$', '$L99', None, each])}\n" for row, each in enumerate(props, first_row))
    return f"<script>self.__next_f.push([1,{json.dumps(stream)}])</script>"


def devalue(data):
    table = []

    def add(value):
        place = len(table)
        table.append(value)
        if isinstance(value, dict):
            table[place] = {key: add(inner) for key, inner in value.items()}
        elif isinstance(value, list):
            table[place] = [add(inner) for inner in value]
        return place

    add(data)
    return json.dumps(table)


def nuxt(data):
    return f'<script type="application/json" id="__NUXT_DATA__">{devalue({"data": data})}</script>'


class Site:
    """Serves what a function gives for an address's query, to the tools and to a crawl."""

    def __init__(self, answer):
        self.answer = answer
        self.start = Page(START, self.source_of(START))

    def source_of(self, url):
        found = self.answer({"path": urlsplit(url).path, **dict(parse_qsl(urlsplit(url).query))})
        return found if isinstance(found, str | None) else json.dumps(found)

    def fetch(self, fetches):
        sources = [(each.url, self.source_of(each.url)) for each in fetches]
        return [Page(url, source) if source else NoPage("HTTP 404", 404) for url, source in sources]

    def learn(self, *records, **options):
        return learn([PageExample(self.start, records=records)], source=self, **options)

    def crawl(self, made):
        children = "\n".join(dump_rule(made.rule).partition("<Wiccap")[2].splitlines()[1:-1])
        run = simulate(children, lambda fetch: self.source_of(fetch.url))
        assert not run.errors + run.failed_checks + run.warnings
        return next((value for value in run.tree.values() if isinstance(value, list)), run.tree)


def one_page(source):
    return Site(lambda _: source)


STATES = {
    "a grid's props": lambda part, n: flight({"links": CATEGORIES}, {"products": part}, first_row=7 * n),
    "a carousel with the same key": lambda part, n: flight({"products": ALL[1:4], "speed": 3}, {"products": part}),
    "a card each": lambda part, n: flight(*({"product": each} for each in part)),
    "spread props": lambda part, n: flight({"href": "/", "name": "Home"}, *part),
    "a hash for a key": lambda part, n: nuxt(
        {f"$f{n}xQ": {"items": part}, "$fMenu": {"items": CATEGORIES, "depth": 1}}
    ),
    "arrays under hashes": lambda part, n: nuxt({f"list-{n}": part, "menu-1": CATEGORIES, "name-1": "Shop"}),
    "a normalised cache": lambda part, n: script(
        {
            "cache": {f"Product:{each['id']}": {"__typename": "Product", **each} for each in part}
            | {f"Room:{each['id']}": {"__typename": "Room", "slug": "room", **each} for each in CATEGORIES}
        }
    ),
    "a store by slug": lambda part, n: script({"products": {each["slug"]: each for each in part}}),
    "a cache of queries": lambda part, n: script(
        {"queries": [{"state": {"data": data}} for data in (CATEGORIES, part)[:: 1 if n == 1 else -1]]}
    ),
    "edges in sections": lambda part, n: script(
        {"sections": [{"edges": [{"node": each} for each in some]} for some in (part[:4], part[4:])]}
    ),
    "SvelteKit": lambda part, n: (
        "<script>{__sveltekit_1x = {base: ''}; const element = document.currentScript.parentElement;"
        "Promise.all([import('./start.js')]).then(([kit, app]) => {kit.start(app, element, {node_ids: [0, 2],"
        f"data: [null, {{type: 'data', data: {{products: {json.dumps(part)}}}, uses: {{}}}}], form: null}});}});}}</script>"
    ),
}


def paged_shop(state):
    def answer(query):
        number = int(query.get("page", 1))
        part = ALL[7 * number - 7 : 7 * number]
        return html(state(part, number), part[:4], '<a rel="next" href="/?page=2">Next</a>' if number == 1 else "")

    return Site(answer)


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_a_list_that_is_shown_in_part_is_read_whole_from_the_state(state):
    site = paged_shop(state)
    learned, inferred = site.learn(shown(ALL[1])), infer([site.start], source=site)
    assert (site.crawl(learned), learned.warnings) == (rows(ALL), ())
    expected = [(each["name"], each["priceCents"] / 100, f"{START}p/{each['slug']}") for each in ALL]
    assert [(each["title"], each["price"], each["url"]) for each in site.crawl(inferred)] == expected


def test_the_example_may_be_one_that_the_page_does_not_show():
    site = paged_shop(STATES["a grid's props"])
    assert is_one_of_a_list(site.start, shown(ALL[6]))
    assert site.crawl(site.learn(shown(ALL[6]))) == rows(ALL)


def test_a_page_that_shows_more_than_its_state_is_read_as_it_is_shown():
    site = one_page(html(script({"featured": ALL[:4]}), ALL[:6]))
    assert site.crawl(site.learn(shown(ALL[1]))) == list(map(shown, ALL[:6]))
    assert len(site.crawl(infer([site.start]))) == 6


def test_a_field_that_only_the_shown_records_have_gets_a_warning():
    learned = one_page(html(script({"products": ALL}), ALL[:4])).learn(shown(ALL[1]) | {"ships": "Ships today"})
    assert "shows 4 Records. Its embedded data has 14, but not their ships" in learned.warnings[0]


def test_a_state_that_counts_more_than_it_holds_gets_a_warning():
    site = one_page(html(script({"products": ALL[:5], "total": 14}), ALL[:5]))
    for made in site.learn(shown(ALL[1])), infer([site.start]):
        assert "says that its list goes on" in made.warnings[0]


def test_lists_that_nothing_tells_apart_get_a_warning():
    learned = one_page(html(flight({"products": ALL[:3]}, {"products": ALL}))).learn(shown(ALL[8]))
    assert "several lists" in learned.warnings[0]
    assert "several lists" in infer([Page(START, html(flight({"products": ALL[:3]}, {"products": ALL})))]).warnings[0]


@pytest.mark.parametrize(
    ("state", "cards", "count", "warning"),
    [
        (script({"products": ALL}), ALL[1::3], 14, "It may be a wider list"),
        (script({"products": ALL[1:]}), ALL[:6], 13, "lacks 1 of the shown ones"),
        (script({"products": ALL[1:5] + ALL[7:]}), ALL[:7], 7, "only 4 of the shown ones"),
        (flight({"products": ALL[:9], "first": True}, {"products": ALL[9:]}), ALL[:4], 9, "5 more entries like"),
    ],
)
def test_a_state_that_may_not_be_the_shown_list_gets_a_warning(state, cards, count, warning):
    site = one_page(html(state, cards))
    learned = site.learn(shown(ALL[1]))
    assert len(site.crawl(learned)) == count
    assert warning in learned.warnings[0]


def test_infer_keeps_the_shown_list_beside_a_table_that_lacks_its_prices():
    site = one_page(html(script({"swatches": [{"name": each["name"], "colour": "red"} for each in ALL]}), ALL[:6]))
    assert [each["price"] for each in site.crawl(infer([site.start]))] == [each["price"] for each in rows(ALL[:6])]


def test_a_prerendered_nuxt_page_is_read_through_its_payload():
    def answer(query):
        if query["path"] == "/_payload.json":
            return devalue({"data": {"all-1": {"items": ALL}}})
        return html(
            '<script type="application/json" id="__NUXT_DATA__" data-src="/_payload.json">[{}]</script>', ALL[:4]
        )

    site = Site(answer)
    assert site.crawl(site.learn(shown(ALL[1]))) == rows(ALL)
    assert len(site.crawl(infer([site.start], source=site))) == len(ALL)


def test_values_behind_a_link_are_found_for_records_that_the_page_does_not_show():
    own = {f"/p/{each['slug']}": f"<h1>{each['name']}</h1><p class='sku'>SKU-{each['id']}</p>" for each in ALL}
    site = Site(lambda query: own.get(query["path"], html(flight({"products": ALL}), ALL[:4])))
    learned = site.learn({"title": ALL[9]["name"], "sku": "SKU-1010"}, follow=True)
    assert [each["details"]["sku"] for each in site.crawl(learned)] == [f"SKU-{each['id']}" for each in ALL]


def test_facts_are_read_under_a_key_that_differs_on_each_page():
    first, second = (html(nuxt({f"product-{each['id']}": each})) for each in ALL[:2])
    learned = learn([PageExample(Page(START, first), shown(ALL[0]))])
    assert not is_one_of_a_list(Page(START, first), shown(ALL[0]))
    assert one_page(second).crawl(learned) == rows(ALL)[1]


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ((1299.5, 7), "$1,299.50", [1299.5, 7]),
        ((129950, None), "1.299,50 €", [1299.5, None]),
        (("1299.50", "7.125"), "from £1,299.50", [1299.5, 7.125]),
        ((4.5, 3), "4.5 out of 5", [4.5, 3]),
        ((34, 0), "34 in stock", [34, 0]),
        (("2026-03-04T10:00:00Z", "2026-12-01T00:00:00Z"), "Mar 4, 2026", ["2026-03-04", "2026-12-01"]),
        (("<p>Tom &amp; Jerry</p>", "Plain"), "Tom & Jerry", ["Tom & Jerry", "Plain"]),
        (("/a", "/b"), f"{START}a", [f"{START}a", f"{START}b"]),
        (("it's", None), "/p/it's?ref=o'clock", [f"{START}p/it's?ref=o'clock", None]),
        ((["a", "b"], ["c"]), ["a", "b"], [["a", "b"], ["c"]]),
    ],
)
def test_a_value_is_given_as_a_person_sees_it(values, text, expected):
    site = one_page([{"name": name, "it": value} for name, value in zip(("Lamp", "Jug"), values, strict=True)])
    assert [each["value"] for each in site.crawl(site.learn({"title": "Lamp", "value": text}))] == expected


def test_two_keys_that_fit_get_a_warning_and_a_second_example_settles_it():
    site = one_page([{"name": "Lamp", "was": 5, "now": 5}, {"name": "Jug", "was": 9, "now": 8}])
    lamp, jug = {"title": "Lamp", "cost": "$5"}, {"title": "Jug", "cost": "$8"}
    assert site.learn(lamp).warnings == ("cost: was was taken, but now fits too. Give a Record in which they differ.",)
    assert site.learn(lamp, jug).warnings == ()


def test_a_sale_price_goes_before_the_usual_one():
    site = one_page([{"name": "Lamp", "price": 5}, {"name": "Jug", "price": 9, "sale": 8}])
    learned = site.learn({"title": "Lamp", "price": "$5"}, {"title": "Jug", "price": "$8"})
    assert [each["price"] for each in site.crawl(learned)] == [5, 8]


def five_from(start):
    return ALL[int(start) : int(start) + 5]


def by_cursor(query):
    start = int(query.get("after", "c0")[1:])
    return {"nodes": five_from(start), "pageInfo": {"hasNextPage": start < 10, "endCursor": f"c{start + 5}"}}


def by_link(query):
    start = int(query.get("from", 0))
    return {"count": 14, "next": f"/?from={start + 5}" if start < 10 else None, "results": five_from(start)}


APIS = {
    "pages from 1": lambda query: five_from(5 * int(query.get("page", 1)) - 5),
    "pages from 0": lambda query: {"content": five_from(5 * int(query.get("page", 0)))},
    "an offset": lambda query: {"items": five_from(query.get("skip", 0)), "total": 14},
    "a cursor": by_cursor,
    "a link": by_link,
}


@pytest.mark.parametrize("answer", APIS.values(), ids=APIS)
def test_a_json_response_is_paged_to_its_end(answer):
    site = Site(answer)
    assert site.crawl(site.learn(shown(ALL[1]))) == rows(ALL)
    assert [each["price"] for each in site.crawl(infer([site.start], source=site))] == [
        each["price"] for each in rows(ALL)
    ]


def test_a_response_whose_next_page_is_not_found_gets_a_warning_and_a_total():
    learned = one_page({"items": ALL[:5], "total": 14}).learn(shown(ALL[1]))
    assert "no way to the next page was found" in learned.warnings[0]
    assert learned.rule.root.children[0].total == "total"


def test_infer_takes_the_products_and_not_their_variants_or_the_facets():
    variants = [{"title": f"Size {number} of this product", "price": "19.90"} for number in range(6)]
    products = [{"title": each["name"], "created_at": "2026-01-02", "variants": variants} for each in ALL[:4]]
    site = one_page({"facets": CATEGORIES, "products": products})
    assert [each["title"] for each in site.crawl(infer([site.start]))] == [each["name"] for each in ALL[:4]]
