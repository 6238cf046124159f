"""Pages that sort, filter or add to what their API sends, and APIs whose first page can mislead."""

import json
from datetime import UTC, datetime

import pytest

from support.recorded_shop import (
    PAGINGS,
    RULE,
    SHOP,
    SIZE,
    TEAS,
    RecordedShop,
    assert_falls_back,
    assert_gives_every_tea,
    by_page,
    headers,
    part,
    post,
    query,
    rewritten,
    with_headers,
)
from wiccap_scrapy import dump_rule, parse_rule
from wiccap_scrapy.analysis.safe_links import address_to_open
from wiccap_scrapy.api.fetching import suggest_render_for_more
from wiccap_scrapy.direct.trial import try_out
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.learn.json_records import learn_json_list
from wiccap_scrapy.page.looks import browser_note
from wiccap_scrapy.page.page import Page

OTHERS = [{"id": 900 + n, "name": f"Mug {n}", "price": 70.5 + n} for n in range(8)]


def rows(teas):
    return "".join(f"<li><b>{tea['name']}</b><i>${tea['price']:.2f}</i></li>" for tea in teas)


class LaidOutShop(RecordedShop):
    """Shows `layout(number)` after so many presses of its button."""

    def __init__(self, request, api, layout):
        super().__init__(request, api)
        self.layout = layout

    def snapshot(self, number):
        page = Page(f"{SHOP}/", f"<html><body>{self.layout(number)}<button>Load more</button></body></html>")
        return Snapshot(page, super().snapshot(number).exchanges)


def so_far(number, teas=TEAS):
    return rows(teas[: SIZE * (number + 1)])


def names_from(shop, rule):
    return [tea["name"] for tea in try_out(rule, shop.answer, 50).tree["teas"]]


LAYOUTS = {
    "below": lambda n: f"<ul class=grid>{so_far(n)}</ul><section><ul>{rows(OTHERS[:3])}</ul></section>",
    "above": lambda n: f"<ul class=top>{rows(OTHERS[:3])}</ul><ul class=grid>{so_far(n)}</ul>",
    "beside turned pages": lambda n: f"<ul>{rows(part(n * SIZE))}</ul><ul>{rows(TEAS[-3:])}</ul>",
}


@pytest.mark.parametrize("place", LAYOUTS)
def test_recommendations_are_not_rows_of_the_list(place):
    shop = LaidOutShop(*PAGINGS["page number"], LAYOUTS[place])
    direct = rewritten(shop)
    assert_gives_every_tea(shop, dump_rule(direct.rule))
    assert "leaves out 3 like rows" in direct.warnings[0]


def test_the_earlier_groups_of_a_list_are_rows_of_it():
    def layout(number):
        return f"<ul>{rows(TEAS[:2])}</ul><ul>{rows(TEAS[2 : SIZE * (number + 1)])}</ul>"

    shop = LaidOutShop(*PAGINGS["page number"], layout)
    direct = rewritten(shop)
    assert_gives_every_tea(shop, dump_rule(direct.rule))
    assert not direct.warnings


def test_a_button_that_adds_rows_before_the_last_does_not_turn_the_page():
    shop = LaidOutShop(*PAGINGS["page number"], lambda n: f"<ul>{so_far(n)}{rows(OTHERS[:1])}</ul>")
    assert_falls_back(shop, "needs a browser")


@pytest.mark.parametrize("request_for", [lambda n: f"/api?start={n * SIZE}&end=", lambda _: "/api?start=0&end="])
def test_the_end_of_a_range_is_not_taken_for_an_offset(request_for):
    def api(fetch):
        return TEAS[int(query(fetch)["start"]) : int(query(fetch)["end"])]

    assert_falls_back(RecordedShop(lambda n: f"{request_for(n)}{(n + 1) * SIZE}", api), "a range of rows")


def whole_list_shop(data, shown):
    return LaidOutShop(lambda n: None if n else "/api", lambda _: data, lambda n: f"<ul>{so_far(n, shown)}</ul>")


@pytest.mark.parametrize("shown", [TEAS[::-1], sorted(TEAS, key=lambda tea: tea["name"], reverse=True)])
def test_a_list_that_the_page_sorts_needs_no_browser(shown):
    shop = whole_list_shop(TEAS, shown)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


@pytest.mark.parametrize(("key", "kept", "left_out"), [("archived", False, True), ("status", "live", "draft")])
@pytest.mark.parametrize("place", [0, 7])
def test_the_rule_filters_by_a_state_as_the_page_does(key, kept, left_out, place):
    data = [tea | {key: kept} for tea in TEAS]
    data[place:place] = [tea | {key: left_out} for tea in OTHERS[:2]]
    shop = whole_list_shop({"teas": data}, TEAS)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


def test_a_state_that_only_unseen_rows_have_gets_a_warning():
    shop = whole_list_shop([*TEAS, OTHERS[0] | {"archived": True}], TEAS)
    direct = rewritten(shop)
    assert len(names_from(shop, direct.rule)) == len(TEAS) + 1
    assert "[?!(archived)]" in direct.warnings[0]


def narrowed(is_narrow, has_total):
    """An API whose whole catalogue begins with the teas."""

    def api(fetch):
        listed = TEAS if is_narrow(fetch) else TEAS + OTHERS
        start = (int(query(fetch)["page"]) - 1) * SIZE
        return {"items": listed[start : start + SIZE]} | ({"total": len(listed)} if has_total else {})

    return api


@pytest.mark.parametrize("category", ["3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b5c", "5f8d0d55b54764421b7156c3", "1000200030"])
def test_the_id_of_a_category_stays_in_the_request(category):
    api = narrowed(lambda fetch: query(fetch).get("category") == category, has_total=False)
    shop = RecordedShop(lambda n: f"/api?category={category}&page={n + 1}", api)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


def test_a_header_that_changes_only_the_count_is_kept():
    shop = RecordedShop(with_headers(store="tea"), narrowed(lambda fetch: "store" in headers(fetch), has_total=True))
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


def test_todays_date_is_not_frozen_in_a_rule():
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    shop = RecordedShop(
        lambda n: f"/api?day={today}&page={n + 1}", lambda fetch: by_page(fetch) if today in fetch.url else None
    )
    assert_falls_back(shop, "today's date for day")


def test_rows_may_be_arrays_of_cells():
    def api(fetch):
        return {"recordsFiltered": len(TEAS), "data": [list(tea.values()) for tea in part(query(fetch)["start"])]}

    shop = RecordedShop(lambda n: f"/api?draw={n + 1}&start={n * SIZE}&length={SIZE}", api)
    rule = rewritten(shop).rule
    assert_gives_every_tea(shop, dump_rule(rule))
    assert rule.root.children[0].steps[0].json == "recordsFiltered"


def test_the_count_in_a_batch_of_searches_becomes_the_total():
    def api(fetch):
        hits = part(SIZE * json.loads(fetch.body)["page"])
        return {"results": [{"hits": hits, "nbHits": len(TEAS)}, {"hits": [], "nbHits": 99}]}

    rule = rewritten(RecordedShop(lambda n: post("/queries", {"page": n}), api)).rule
    assert rule.root.children[0].steps[0].json == "results[0].nbHits"


@pytest.mark.parametrize(
    ("control", "paging", "count"),
    [
        ("<button>Load more</button>", "", 1),
        ('<a href="#">Next</a>', "", 1),
        ("<button disabled>Next</button><button>Buy</button>", "", 0),
        ("<button>Load more</button>", ' Next="a"', 0),
    ],
)
def test_a_button_that_works_by_script_suggests_render(control, paging, count):
    told = []
    page = Page(f"{SHOP}/", f"<html><body><ul>{rows(TEAS)}</ul>{control}</body></html>")
    suggest_render_for_more(page, told.append, parse_rule(RULE.replace('"teas"', f'"teas"{paging}')))
    assert ["Add --render" in problem.message for problem in told] == [True] * count


@pytest.mark.parametrize(("href", "is_opened"), [("#/tea/7", True), ("#top", False), ("#/logout", False)])
def test_only_a_harmless_hash_route_of_a_rendered_page_is_opened(href, is_opened):
    source = f'<html><body><a href="{href}">Assam</a></body></html>'
    plain, rendered = Page(f"{SHOP}/", source), Page(f"{SHOP}/", source + browser_note({}))
    opened = [address_to_open(page, page.root.select_one("a"), page) for page in (plain, rendered)]
    assert opened == [None, f"{SHOP}/{href}" if is_opened else None]


def test_a_link_is_built_from_an_id_beside_the_attributes():
    data = [{"id": tea["id"], "attributes": {"name": tea["name"], "price": tea["price"], "size": 1}} for tea in TEAS]
    examples = [{"name": (tea["name"],), "link": (f"{SHOP}/#/tea/{tea['id']}",)} for tea in TEAS[:SIZE]]
    found = learn_json_list(Page(f"{SHOP}/api", json.dumps({"data": data})), examples)
    assert (found.segmentation.record.json, list(found.items)) == ("data", ["name", "link"])


def test_a_heading_that_nobody_asked_for_is_not_worth_a_browser():
    shop = LaidOutShop(*PAGINGS["page number"], lambda n: f"<h1>23 teas</h1><ul>{so_far(n)}</ul>")
    xml = RULE.replace("<Region", '<Item Name="heading" Css="h1"/><Region Total="heading"')
    direct = rewritten(shop, xml, may_drop=True)
    assert_gives_every_tea(shop, dump_rule(direct.rule))
    assert "leaves out heading" in direct.warnings[0]
    assert rewritten(shop, xml).notes == ("Shop needs a browser. The plain page lacks heading.",)
