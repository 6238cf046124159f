"""Generated shops that fail in seeded ways, and a quick run of a rule on one."""

import gzip
import json
import random
from collections import Counter
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from scrapy import Spider
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Headers
from scrapy.responsetypes import responsetypes
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from support.web_server import Reply
from wiccap_scrapy import parse_rule
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.middlewares.verdict import WholeBody
from wiccap_scrapy.crawl.requests import Translator, WrongPage
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.verdict import RETRIED

FAULTS = ("cut", "cut gzip", "empty", "challenge", "soft 404")
CHALLENGES = (
    "<html><title>Just a moment...</title><body><h1>Checking your browser before accessing the shop</h1></body></html>",
    "<html><title>Shop</title><body><h1>Please verify you are a human</h1><div class=g-recaptcha></div></body></html>",
)
NEXT = {
    "link": '<Next><Link Type="Dynamic"><Locator Type="ByPath" Css="a.on"/></Link></Next>',
    "numbered": '<Next><Link Type="Static">/list?page={page}</Link></Next>',
    "offset": '<Next Start="SIZE" Step="SIZE"><Link Type="Static">/list?offset={page}</Link></Next>',
    "form": '<Next><Link Type="Dynamic"><Locator Type="ByPath" Css="button.on"/></Link></Next>',
    "cursor": '<Next><Link Type="Dynamic" Template="/list?page={value}"><Locator Type="ByJson" Json="next"/></Link></Next>',
    "api": '<Next><Link Type="Static">/list?page={page}</Link></Next>',
}


def framed(title, content):
    menu = '<nav><a href="/">Home</a> <a href="/about">About us</a></nav>'
    return f"<!doctype html><html><head><title>{title}</title></head><body>{menu}<main>{content}</main></body></html>"


NOT_FOUND = framed("Page not found", "<h1>Page not found</h1><p>Sorry, we can't find that page.</p>")


class Shop:
    """A paged list with a page for each product. With `is_faulty`, some answers are wrong, and the list may shift."""

    def __init__(self, seed, is_faulty):
        rng = self.rng = random.Random(seed)
        self.paging = rng.choice(list(NEXT))
        self.is_json = self.paging in ("cursor", "api")
        self.size = rng.randint(3, 4)
        self.products = [f"tea{n}" for n in range(rng.randint(self.size + 1, 4 * self.size))]
        self.states = [list(self.products)]
        self.pager = rng.choice(["none", "next", "numbers"])
        self.end = rng.choice(["404", "empty list", "notice", "last page again", "soft 404"])
        self.has_total, self.has_key, self.has_details = (rng.random() < share for share in (0.3, 0.6, 0.6))
        self.asked = Counter()
        self.faults, self.shift = {}, None
        if is_faulty:
            self._plan_faults()

    @property
    def last_page(self):
        return -(-len(self.products) // self.size)

    def _plan_faults(self):
        rng = self.rng
        if rng.random() < 0.25:
            # Only a count shows a deletion.
            kinds = ["insert", "swap", "move up", *(["delete"] if self.has_total else [])]
            self.shift = rng.randint(2, self.last_page), rng.choice(kinds)
        for _ in range(rng.randint(0 if self.shift else 1, 2)):
            is_detail = self.has_details and rng.random() < 0.4
            place = rng.choice(self.products) if is_detail else rng.randint(1, self.last_page)
            self.faults[place] = rng.choice(FAULTS), rng.choice([1, 2, 99])
        is_bare = self.paging in ("numbered", "offset", "api") and self.pager == "none" and not self.has_total
        if is_bare and self.faults.get(self.last_page, [None])[0] == "soft 404":
            # With nothing to say that there is more, this is just how such a list ends.
            self.faults[self.last_page] = "challenge", 99

    @property
    def rule(self):
        count = '<Item Name="count" Json="count"/>' if self.is_json else '<Item Name="count" Css=".count"/>'
        region = 'Total="count"' if self.has_total else ""
        region += ' NoResults=".none"' if self.end == "notice" and not self.is_json else ""
        rows, name = ('Json="rows"', 'Json="name"') if self.is_json else ('Css="li.product"', 'Css="a"')
        link = f'<Link Type="Dynamic" Template="/p/{{value}}"><Locator Type="{"ByJson" if self.is_json else "ByPath"}" {name}/></Link>'
        details = f'<Section Name="details"><Mapping>{link}</Mapping><Item Name="title" Css="h1"/><Item Name="note" Css=".note"/></Section>'
        key = 'Key="name"' if self.has_key else ""
        return f"""<Wiccap Name="Shop" Url="http://shop.test/list">{count if self.has_total else ""}
          <Region Name="Teas" {region}>{NEXT[self.paging].replace("SIZE", str(self.size))}
          <Record Name="Tea" {rows} {key}><Item Name="name" {name}/>{details if self.has_details else ""}</Record>
          </Region></Wiccap>"""

    def is_truth(self, tree):
        """Whether the tree's list is the shop's, as it was at the start or after its shift."""
        return any(tree["Shop"]["Teas"] == list(map(self._record, state)) for state in self.states)

    def _record(self, name):
        details = {"title": name.title(), "note": f"All about {name}."}
        return {"name": name, "details": details} if self.has_details else {"name": name}

    def answer(self, target, body=b""):
        parts = urlsplit(target)
        query = dict(parse_qsl(parts.query or body.decode()))
        if parts.path.startswith("/p/"):
            place = parts.path[3:]
            reply = Reply(framed(place, f"<h1>{place.title()}</h1><p class=note>All about {place}.</p>"))
        else:
            place = int(query.get("page", int(query.get("offset", 0)) // self.size + 1))
            self._shift_before(place)
            reply = self._list(place)
        self.asked[place] += 1
        fault, times = self.faults.get(place, (None, 0))
        return self._spoiled(reply, fault) if self.asked[place] <= times else reply

    def _shift_before(self, number):
        if not self.shift or self.shift[0] != number:
            return
        products, border, kind = self.products, (number - 1) * self.size, self.shift[1]
        if kind == "insert":
            products.insert(0, "newtea")
        elif kind == "delete":
            del products[0]
        elif kind == "swap":
            products[border - 1], products[border] = products[border], products[border - 1]
        else:
            products.insert(0, products.pop())
        self.shift = None
        self.states.append(list(products))

    def _list(self, number):
        if number > self.last_page:
            if self.end in ("404", "soft 404"):
                return Reply(NOT_FOUND, 404 if self.end == "404" else 200)
            number = self.last_page if self.end == "last page again" else number
        names = self.products[(number - 1) * self.size : number * self.size]
        if self.is_json:
            return Reply(json.dumps(self._data(number, names)), headers={"Content-Type": "application/json"})
        rows = "".join(f'<li class=product><a href="/p/{name}">{name}</a></li>' for name in names)
        listing = f"<ul class=grid>{rows}</ul>" if names or self.end != "notice" else "<p class=none>No teas here.</p>"
        return Reply(
            framed(
                "Teas", f"<h1>Teas</h1><p class=count>{len(self.products)} results</p>{listing}{self._pager(number)}"
            )
        )

    def _data(self, number, names):
        data = {"count": len(self.products), "rows": [{"name": name} for name in names]}
        if self.paging == "cursor":
            return data | {"next": number + 1 if number < self.last_page else None}
        pagers = {"next": {"has_more": number < self.last_page}, "numbers": {"page": number, "pages": self.last_page}}
        return data | pagers.get(self.pager, {})

    def _pager(self, number):
        def address(page):
            return f"/list?offset={(page - 1) * self.size}" if self.paging == "offset" else f"/list?page={page}"

        has_more, links = number < self.last_page, ""
        if self.paging == "form":
            button = f"<button class=on name=page value={number + 1}>Next</button>" if has_more else ""
            return f"<form method=post action=/list>{button}</form>"
        if self.pager == "numbers":
            pages = range(1, self.last_page + 1)
            links = " ".join(f"<b>{n}</b>" if n == number else f'<a href="{address(n)}">{n}</a>' for n in pages)
        if has_more and (self.paging == "link" or self.pager == "next"):
            links += f' <a class=on href="{address(number + 1)}">Next</a>'
        return f"<div>{links}</div>"

    def _spoiled(self, reply, fault):
        if fault in ("cut", "cut gzip"):
            whole = gzip.compress(reply.body.encode()) if fault == "cut gzip" else reply.body.encode()
            coding = {"Content-Encoding": "gzip"} if fault == "cut gzip" else {}
            # With no length, only the closed connection ends a cut body.
            ending = {} if coding else {"Content-Length": None, "Connection": "close"}
            part = whole[: int(len(whole) * self.rng.uniform(0.05, 0.95))]
            return Reply(part, reply.status, reply.headers | coding | ending)
        return Reply({"empty": "", "challenge": self.rng.choice(CHALLENGES), "soft 404": NOT_FOUND}[fault])


def run_in_process(shop):
    """Runs the shop's rule through the crawl's own checks of a response. Returns its verdict, and its tree."""
    settings = Settings({"WDM_DRIFT_ENABLED": False})
    job = read_job(Spider, {"rule": parse_rule(shop.rule)}, settings)
    crawler = SimpleNamespace(settings=settings, spider=None, stats=None, signals=SignalManager())
    unpacker = HttpCompressionMiddleware.from_crawler(crawler)
    crawler.get_downloader_middleware = lambda _: unpacker
    translator, whole_body = Translator(job, settings), WholeBody(crawler)

    def fetch(task):
        request = translator.request(task, "key", 0)
        reply = shop.answer(request.url, request.body)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = Headers({"Content-Type": "text/html; charset=utf-8"} | {k: v for k, v in reply.headers.items() if v})
        flags = ["partial"] if "Connection" in reply.headers else []
        response = responsetypes.from_args(headers, request.url, body=body)(
            request.url, reply.status, headers, body, flags, request
        )
        try:
            if reply.status != 200:
                raise HttpError(response)
            return translator.page(request, whole_body.process_response(request, response))
        except (HttpError, WrongPage):
            return translator.failure(Failure())

    run = OfflineRun(job.plan)
    for task in run.tasks():
        for _ in range(1 + settings.getint("RETRY_TIMES")):
            page = fetch(task)
            if not (isinstance(page, NoPage) and page.code in RETRIED):
                break
        run.settle(task, page)
    assembler = Assembler(job.plan)
    tree, tally = assembler.build(run.rows), assembler.tally
    if tally.error_count or tally.failed_checks():
        return "failed", tree
    return "warned" if tally.warnings() else "clean", tree


def check(seed):
    """Returns the verdict of the seed's faulty run, and which promise was broken, if any."""
    sound = Shop(seed, is_faulty=False)
    verdict, tree = run_in_process(sound)
    if verdict != "clean" or not sound.is_truth(tree):
        return verdict, "a run with no fault was not clean and true"
    faulty = Shop(seed, is_faulty=True)
    verdict, tree = run_in_process(faulty)
    return verdict, "a clean run was wrong" if verdict == "clean" and not faulty.is_truth(tree) else None
