"""From the exchanges that a page made to a rule that asks its API, with no browser."""

import json
from itertools import count

import pytest

from support.recorded_shop import (
    PAGINGS,
    RULE,
    SHELL,
    SHOP,
    SIZE,
    TEAS,
    RecordedShop,
    assert_falls_back,
    assert_gives_every_tea,
    by_page,
    headers,
    html,
    later_only,
    part,
    post,
    query,
    rewritten,
    with_headers,
)
from wiccap_scrapy import dump_rule
from wiccap_scrapy.direct.controls import paging_controls
from wiccap_scrapy.direct.rendered import is_shell
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.page.page import Page


@pytest.mark.parametrize("kind", PAGINGS)
def test_the_rule_pages_through_the_api(kind):
    shop = RecordedShop(*PAGINGS[kind])
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


@pytest.mark.parametrize("kind", ["page number", "offset", "cursor", "id of the last row", "GraphQL"])
def test_a_first_page_from_the_server_is_asked_of_the_api_too(kind):
    request, api = PAGINGS[kind]
    shop = RecordedShop(later_only(request), api, plain=html(TEAS[:SIZE]))
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


@pytest.mark.parametrize(
    "kind", ["page number", "page number that the first request lacks", "offset", "cursor", "next URL"]
)
def test_paging_is_found_though_the_page_asked_only_once(kind):
    request, api = PAGINGS[kind]
    shop = RecordedShop(lambda n: None if n else request(0), api, shows=lambda teas: teas[:SIZE])
    direct = rewritten(shop)
    assert_gives_every_tea(shop, dump_rule(direct.rule))
    assert "The page shows only 5 rows" in direct.warnings[0]


@pytest.mark.parametrize("kind", ["page number", "offset"])
def test_a_list_beside_a_value_of_the_plain_page_needs_no_browser(kind):
    shop = RecordedShop(*PAGINGS[kind], plain=html([]))
    xml = RULE.replace("<Region", '<Item Name="label" Css="button"/><Region')
    assert_gives_every_tea(shop, dump_rule(rewritten(shop, xml).rule))


def test_an_api_that_has_more_but_no_known_paging_gets_a_warning():
    data = {"items": TEAS[:SIZE], "hasMore": True}
    shop = RecordedShop(lambda n: None if n else "/api", lambda _: data, shows=lambda teas: teas[:SIZE])
    assert "its list goes on" in rewritten(shop).warnings[0]


def test_a_random_number_that_the_api_ignores_is_left_out():
    numbers = count(100)
    shop = RecordedShop(lambda n: f"/api?r=x{next(numbers)}&page={n + 1}", by_page)
    rule = rewritten(shop).rule
    assert (rule.root.steps[0].url, rule.root.children[0].next.link.url) == (
        f"{SHOP}/api?page=1",
        f"{SHOP}/api?page={{page}}",
    )


@pytest.mark.parametrize(("kind", "path"), [("offset", "total"), ("GraphQL", "data.teas.totalCount")])
def test_the_count_of_the_api_becomes_the_total(kind, path):
    total, region = rewritten(RecordedShop(*PAGINGS[kind])).rule.root.children
    assert (region.total, total.steps[0].json) == (total.name, path)


def test_answers_that_hold_some_of_the_rows_are_passed_over():
    decoys = [("/recommended", {"items": TEAS[:3]}), ("/track", {"seen": TEAS[:SIZE]}), ("/api?top=3", TEAS[7:10])]
    shop = RecordedShop(*PAGINGS["page number"], decoys=decoys)
    shop.api = lambda fetch: dict(decoys).get(fetch.url.removeprefix(SHOP)) or by_page(fetch)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


def test_a_page_with_all_rows_in_its_state_needs_no_api():
    plain = html(TEAS[:SIZE]).replace("</body>", f"<script>window.state = {json.dumps({'teas': TEAS})}</script></body>")
    shop = RecordedShop(lambda _: None, None, plain=plain)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


class TurningShop(RecordedShop):
    """Its "more" shows the rest of the rows that came with the page, and its "next" asks the API."""

    def watch(self, fetches, action=None):
        def view(teas, *exchanges):
            return Snapshot(Page(f"{SHOP}/", html(teas).replace("<ul>", "<a id=next>Next</a><ul>")), exchanges)

        if action is None:
            return [[view(TEAS[:3])]]
        if "next" not in action.css:
            return [[view(TEAS[:3]), view(part(0))]]
        return [[view(TEAS[:3]), view(part(SIZE)[:3], *self.snapshot(1).exchanges)]]


def test_a_list_with_a_more_button_and_a_next_button_is_whole():
    plain = f"<html><body><script>window.state = {json.dumps({'teas': part(0)})}</script></body></html>"
    shop = TurningShop(*PAGINGS["page number"], plain=plain)
    assert_gives_every_tea(shop, dump_rule(rewritten(shop).rule))


def test_only_the_needed_headers_are_kept():
    shop = RecordedShop(with_headers(store="web"), lambda fetch: by_page(fetch) if "store" in headers(fetch) else None)
    rule = rewritten(shop).rule
    assert rule.root.steps[0].headers == (("Store", "web"),)
    assert_gives_every_tea(shop, dump_rule(rule))


def test_the_page_is_fetched_first_if_the_api_needs_its_cookie():
    shop = RecordedShop(with_headers(), lambda fetch: by_page(fetch) if shop.has_cookie else None)
    xml = dump_rule(rewritten(shop).rule)
    assert "c00k1e" not in xml
    assert_gives_every_tea(shop, xml)


def test_an_api_on_another_host_is_named_in_hosts():
    shop = RecordedShop(lambda n: Fetch(f"http://api.test/teas?page={n + 1}"), by_page)
    rule = rewritten(shop).rule
    assert rule.hosts == ("api.test", "shop.test")
    assert_gives_every_tea(shop, dump_rule(rule))


KEY = "pk-live-7f3a"


@pytest.mark.parametrize(
    ("sent", "variable"),
    [
        (with_headers(authorization=f"Bearer {KEY}"), "API_TOKEN"),
        (lambda n: f"/api?page={n + 1}&api_key={KEY}", "API_KEY"),
        (lambda n: post(f"/api?page={n + 1}", {"accessToken": KEY}), "API_ACCESS_TOKEN"),
    ],
)
def test_a_lasting_key_comes_from_the_environment(sent, variable):
    shop = RecordedShop(sent, lambda fetch: by_page(fetch) if KEY in repr(fetch) else None)
    direct = rewritten(shop)
    xml = dump_rule(direct.rule)
    assert KEY not in xml + repr(direct.notes)
    assert list(direct.variables) == [variable]
    assert_gives_every_tea(shop, xml.replace(f"{{env:{variable}}}", KEY))


def test_a_token_for_each_visit_needs_the_browser():
    visits = count()
    shop = RecordedShop(
        lambda n: with_headers(authorization=f"Bearer visit-{next(visits)}")(n),
        lambda fetch: by_page(fetch) if "authorization" in headers(fetch) else None,
    )
    assert_falls_back(shop, "Authorization that the page makes anew")


def test_signed_requests_need_the_browser():
    def api(fetch):
        return by_page(fetch) if query(fetch)["s"] == "xyz"[int(query(fetch)["page"]) % 3] else None

    assert_falls_back(RecordedShop(lambda n: f"/api?page={n + 1}&s={'yzx'[n]}", api), "may be signed")


def test_a_page_that_leaves_rows_out_needs_the_browser():
    shop = RecordedShop(*PAGINGS["page number"], shows=lambda teas: [tea for tea in teas if tea["id"] != 8])
    assert_falls_back(shop, "leave rows out")


@pytest.mark.parametrize(
    ("markup", "pressed"),
    [
        ("<button>Buy</button><button>Load more products</button>", ["Load more products"]),
        ("<nav><button disabled>Previous</button><button>Next</button></nav>", ["Next"]),
        ('<button class="a">Mehr laden</button><a href="?page=2">›</a>', ["Mehr laden", "›"]),
        ("<nav><button aria-current=page>1</button><button>2</button><button>3</button></nav>", ["2"]),
        ("<form><input name=card><button>Next</button></form>", []),
        ("<form><input name=card><button type=button>Next</button></form>", []),
        ('<a href="/checkout">Next</a><a href="http://other.test/">Show more</a>', []),
        ("<p><button>Show more</button></p>" * 3, []),
        ('<div class="carousel"><button>Next</button></div><button>More filters</button>', []),
    ],
)
def test_only_safe_controls_are_pressed(markup, pressed):
    page = Page(f"{SHOP}/", f"<html><body><main>{markup}</main></body></html>")
    assert [match.text for css in paging_controls(page) for match in page.root.select(css)] == pressed


def test_a_shell_is_told_from_a_page_with_content():
    assert is_shell(Page(SHOP, SHELL))
    assert not is_shell(Page(SHOP, SHELL.replace("</div>", f"{html(TEAS)}</div>")))
    assert not is_shell(Page(SHOP, "<html><body><p>Short, and with no script.</p></body></html>"))
