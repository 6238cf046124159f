"""From the exchanges that a page made to a rule that asks its API, with no browser."""

import json
import re
from itertools import count
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest

from wiccap_scrapy import dump_rule, parse_rule
from wiccap_scrapy.direct.controls import paging_controls
from wiccap_scrapy.direct.direct import direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite, is_shell
from wiccap_scrapy.direct.trial import try_out
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.source import Exchange, Snapshot
from wiccap_scrapy.page.page import Page

SHOP = "http://shop.test"
SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
WORDS = ["Assam", "Sencha", "Oolong", "Rooibos", "Matcha", "Puerh", "Ceylon"]
# The first ids are also offsets, and later ones are not.
TEAS = [
    {"id": n + 1 if n < 15 else 3 * n, "name": f"{WORDS[n % 7]} {chr(65 + n)}", "price": 3.25 + n} for n in range(23)
]
SIZE = 5
RULE = f"""<Wiccap Name="Shop" Url="{SHOP}/"><Region Name="teas"><Record Name="tea" Css="li">
<Item Name="name" Css="b"/><Item Name="price" Css="i"/></Record></Region></Wiccap>"""


def html(teas):
    rows = "".join(f"<li><b>{tea['name']}</b><i>${tea['price']:.2f}</i></li>" for tea in teas)
    return f"<html><body><ul>{rows}</ul><button>Load more</button></body></html>"


def query(fetch):
    return dict(parse_qsl(urlsplit(fetch.url).query))


def headers(fetch):
    return {name.lower(): value for name, value in fetch.headers}


def part(start):
    return TEAS[int(start) : int(start) + SIZE]


def post(path, body, *more):
    return Fetch(SHOP + path, json.dumps(body, separators=(",", ":")), (("content-type", "application/json"), *more))


class RecordedShop:
    """Plays a browser whose page made `request(0)`, and a further request for each press of its button."""

    def __init__(self, request, api, plain=SHELL, decoys=(), shows=list):
        self.request, self.api, self.plain, self.decoys, self.shows = request, api, plain, decoys, shows
        self.hosts = {"shop.test"}
        self.has_cookie = False

    def fetch(self, fetches):
        return [self.answer(fetch) for fetch in fetches]

    def answer(self, fetch):
        if urlsplit(fetch.url).hostname not in self.hosts:
            return NoPage("That is not an allowed host.")
        if fetch.url == f"{SHOP}/":
            self.has_cookie = True
            return Page(fetch.url, self.plain)
        return self.call(fetch)

    def call(self, fetch):
        data = self.api(fetch)
        return NoPage("HTTP 403", 403) if data is None else Page(fetch.url, json.dumps(data))

    def watch(self, fetches, action=None):
        self.has_cookie = True
        return [[self.snapshot(number) for number in range(3 if action else 1)] for _ in fetches]

    def snapshot(self, number):
        request = self.request(number)
        request = Fetch(SHOP + request) if isinstance(request, str) else request
        exchanges = [Exchange(Fetch(SHOP + path), Page(SHOP + path, json.dumps(data))) for path, data in self.decoys]
        exchanges += [Exchange(request, self.call(request))] if request else []
        return Snapshot(Page(f"{SHOP}/", html(self.shows(TEAS[: SIZE * (number + 1)]))), tuple(exchanges))

    def forget(self):
        self.has_cookie = False

    def allow(self, host):
        self.hosts.add(host)


def rewritten(shop, xml=RULE):
    site = RenderedSite(shop)
    site.fetch([Fetch(f"{SHOP}/")])
    return direct_rule(parse_rule(xml), site)


def assert_gives_every_tea(shop, xml):
    assert "Render" not in xml
    shop.forget()
    run = try_out(parse_rule(xml), shop.answer, 50)
    assert run.tree["teas"] == [{"name": tea["name"], "price": tea["price"]} for tea in TEAS]
    assert (run.errors, run.has_warnings) == ([], False)


def by_page(fetch):
    return {"items": part((int(query(fetch).get("page", 1)) - 1) * SIZE)}


def by_offset(fetch):
    return {"items": part(query(fetch)["offset"]), "limit": SIZE, "count": SIZE, "total": len(TEAS)}


def cursor(start):
    return f"a+b/{start}=" if start < len(TEAS) else None


def place_of(given):
    return int(given[4:-1]) if given else 0


def by_cursor(fetch):
    start = place_of(query(fetch).get("cursor"))
    return {"items": part(start), "meta": {"next_cursor": cursor(start + SIZE)}}


def by_next_url(fetch):
    start = int(query(fetch).get("x", "0"), 36)
    return {"results": part(start), "next": f"/api?x={'05afk'[start // SIZE + 1]}" if start < 20 else None}


def by_last_id(fetch):
    return [tea for tea in TEAS if tea["id"] > int(query(fetch).get("after", 0))][:SIZE]


def graphql(variables):
    start = place_of(variables["after"])
    info = {"endCursor": cursor(start + SIZE), "hasNextPage": start + SIZE < len(TEAS)}
    return {"data": {"teas": {"edges": [{"node": tea} for tea in part(start)], "pageInfo": info, "totalCount": 23}}}


def after(number):
    return {"first": SIZE, "after": cursor(number * SIZE) if number else None}


def later_only(request):
    return lambda number: request(number) if number else None


PAGINGS = {
    "page number": (lambda n: f"/api/v2/teas?page={n + 1}&size=5", by_page),
    "page number that the first request lacks": (lambda n: f"/api?page={n + 1}" if n else "/api", by_page),
    "page number in the path": (
        lambda n: f"/data/page/{n}.json",
        lambda fetch: part(SIZE * int(re.search(r"\d+", fetch.url)[0])),
    ),
    "offset": (lambda n: f"/api?limit=5&offset={n * SIZE}", by_offset),
    "offset beside the time": (lambda n: f"/api?_={1790000000000 + n}&offset={n * SIZE}", by_offset),
    "offset in a JSON body": (
        lambda n: post("/search", {"size": SIZE, "from": n * SIZE}),
        lambda fetch: {"hits": part(json.loads(fetch.body)["from"])},
    ),
    "page number in a form": (
        lambda n: Fetch(f"{SHOP}/ajax", f"do=more&p={n}", (("content-type", "application/x-www-form-urlencoded"),)),
        lambda fetch: part(SIZE * int(fetch.body[10:])) if "form" in headers(fetch)["content-type"] else None,
    ),
    "page number in a query inside JSON": (
        lambda n: post("/queries", {"requests": [{"params": f"hitsPerPage=5&page={n}"}]}),
        lambda fetch: {"results": [{"hits": part(SIZE * int(re.search(r"&page=(\d+)", fetch.body)[1]))}]},
    ),
    "cursor": (lambda n: f"/api?cursor={quote(cursor(n * SIZE), safe='')}" if n else "/api", by_cursor),
    "next URL": (lambda n: f"/api?x={'05a'[n]}", by_next_url),
    "id of the last row": (lambda n: f"/api?after={n * SIZE}" if n else "/api", by_last_id),
    "GraphQL": (
        lambda n: post("/graphql", {"query": "query($after:ID){teas{edges{node{name}}}}", "variables": after(n)}),
        lambda fetch: graphql(json.loads(fetch.body)["variables"]) if "node{name}}}}" in fetch.body else None,
    ),
    "GraphQL by GET": (
        lambda n: "/graphql?variables=" + quote(json.dumps(after(n), separators=(",", ":")), safe=""),
        lambda fetch: graphql(json.loads(unquote(fetch.url.partition("=")[2]))),
    ),
}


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


def with_headers(**sent):
    own = (("accept", "*/*"), ("cookie", "visitor=c00k1e"), ("x-trace", "t"), *sent.items())
    return lambda n: Fetch(f"{SHOP}/api?page={n + 1}", None, own)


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


def assert_falls_back(shop, reason):
    direct = rewritten(shop)
    [link] = direct.rule.root.steps
    assert (link.render, [action.kind for action in link.actions]) == (True, ["LoadMore"])
    assert reason in direct.notes[0]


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
