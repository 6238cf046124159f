"""A shop that plays a browser and its API from memory, with each usual kind of paging."""

import json
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from wiccap_scrapy import parse_rule
from wiccap_scrapy.direct.direct import direct_rule
from wiccap_scrapy.direct.rendered import RenderedSite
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


def rewritten(shop, xml=RULE, may_drop=False):
    site = RenderedSite(shop)
    site.fetch([Fetch(f"{SHOP}/")])
    return direct_rule(parse_rule(xml), site, may_drop)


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


def with_headers(**sent):
    own = (("accept", "*/*"), ("cookie", "visitor=c00k1e"), ("x-trace", "t"), *sent.items())
    return lambda n: Fetch(f"{SHOP}/api?page={n + 1}", None, own)


def assert_falls_back(shop, reason):
    direct = rewritten(shop)
    [link] = direct.rule.root.steps
    assert (link.render, [action.kind for action in link.actions]) == (True, ["LoadMore"])
    assert reason in direct.notes[0]
