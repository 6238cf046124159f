"""Several processes on one crawl."""

import itertools
import json
import threading
import time
from collections import Counter

import pytest

from support import Reply, redirect, wait_for

RULE = """<Wiccap Name="Shop" Url="{url}/list?page=0">{login}
  <Region Name="Products" Next="a.next">
    <Record Name="Product" Css="li">
      <Item Name="name" Css="a"/>
      <Section Name="details" Follow="a"><Item Name="number" Css="h1"/></Section>
    </Record>
  </Region>
</Wiccap>"""
LOGIN = '<Login Url="/signin"><Form Css="form"><Input Name="password">{env:SHOP_PASSWORD}</Input></Form></Login>'
FEW = ("-s", "CONCURRENT_REQUESTS=3")
SHORT_LEASE = ("-s", "WDM_LEASE_SECONDS=2")


class Shop:
    """Its last list page links back to the first. While it is not `open`, products from `held_from` on hang."""

    def __init__(self, serve, pages=3, held_from=0, missing=()):
        self.pages, self.held_from, self.missing = pages, held_from, missing
        self.open = threading.Event()
        self.hanging, self.times = [], []
        self.site = serve({"/list": self.listing, "/product": self.product})
        self.rule = RULE.format(url=self.site.url, login="")

    def listing(self, request):
        page = int(request.query["page"])
        entries = "".join(f'<li><a href="/product?n={n}">Né {n}</a></li>' for n in range(page * 10, page * 10 + 10))
        return f'<ul>{entries}</ul><a class="next" href="/list?page={(page + 1) % self.pages}">Next</a>'

    def product(self, request):
        number = int(request.query["n"])
        self.times.append(time.monotonic())
        if number >= self.held_from and not self.open.is_set():
            self.hanging.append(request.headers["User-Agent"])
            self.open.wait(90)
        return None if number in self.missing else f"<h1>{number}</h1>"

    def wait_for(self, *workers):
        wait_for(lambda: set(workers) <= set(self.hanging))

    def assert_whole(self, written):
        products = [{"name": f"Né {n}", "details": {"number": str(n)}} for n in range(self.pages * 10)]
        assert json.loads(written) == {"Shop": {"Products": products}}


def test_a_killed_worker_costs_only_its_pages_in_flight_and_a_late_one_fetches_nothing(serve, start_redis, worker):
    shop, redis = Shop(serve, pages=6, held_from=25, missing={3, 41}), start_redis()
    limit = ("-s", "DEPTH_LIMIT=5")  # Spider middlewares apply as in a single run.
    victim = worker("victim", shop.rule, redis, *FEW, *SHORT_LEASE, *limit)
    survivor = worker("survivor", shop.rule, redis, *FEW, *SHORT_LEASE, *limit, "-O", "items.jsonl")
    shop.wait_for("victim", "survivor")
    victim.process.kill()
    shop.open.set()
    shared = survivor.written(code=1)
    requests = len(shop.site.targets)

    late, clean = worker("late", shop.rule, redis), worker("clean", shop.rule, None, *limit, "-O", "items.jsonl")
    assert shared == clean.written(code=1) == late.written(code=1)
    assert (survivor.folder / "items.jsonl").read_bytes() == (clean.folder / "items.jsonl").read_bytes()
    asked = Counter(request.headers["User-Agent"] for request in shop.site.seen)
    assert len(shop.site.targets) - requests == 56 < requests < 56 * 1.2
    assert b"DEPTH_LIMIT" in shared
    assert asked["late"] == 0
    assert "nothing is fetched" in late.log
    keys = redis.client.keys()
    assert keys
    assert all(key.startswith(b"wdm:{Shop:tonight}:") and redis.client.ttl(key) > 0 for key in keys)


@pytest.mark.slow
def test_slow_pages_are_fetched_once(serve, start_redis, worker):
    shop, redis = Shop(serve, pages=1, held_from=4), start_redis()
    slow = worker("slow", shop.rule, redis, *FEW, "-s", "WDM_LEASE_SECONDS=3")
    wait_for(lambda: len(shop.hanging) == 3)
    other = worker("other", shop.rule, redis)
    shop.wait_for("other")
    leases = "wdm:{Shop:tonight}:leases"
    first_lapse = redis.client.zrange(leases, 0, 0, withscores=True)[0][1] / 1000
    wait_for(lambda: time.time() > first_lapse + 0.5)
    shop.open.set()
    assert other.written() == slow.written()
    assert len(shop.site.targets) == 11


@pytest.mark.slow
def test_a_restart_with_persistence_loses_nothing(serve, start_redis, worker):
    shop, redis = Shop(serve, held_from=12), start_redis("--appendonly", "yes")
    workers = [worker(name, shop.rule, redis, *FEW) for name in "ab"]
    shop.wait_for("a", "b")
    redis.kill()
    shop.open.set()
    wait_for(lambda: all("Redis does not answer" in each.log for each in workers))
    redis.start()
    for each in workers:
        shop.assert_whole(each.written())


@pytest.mark.slow
def test_workers_wait_out_a_failover_in_which_the_primary_is_demoted(serve, replicated, worker):
    shop, (address, replica) = Shop(serve, held_from=12), replicated
    workers = [worker(name, shop.rule, address, *FEW) for name in "ab"]
    shop.wait_for("a", "b")
    address.primary.client.execute_command("FAILOVER")
    wait_for(lambda: replica.client.info("replication")["role"] == "master")
    shop.open.set()
    wait_for(lambda: all("Waiting up to" in each.log for each in workers))
    address.primary = replica
    for each in workers:
        shop.assert_whole(each.written())


@pytest.mark.slow
def test_writes_that_the_promoted_replica_never_got_fail_the_run_and_the_same_command_mends_it(
    serve, replicated, worker
):
    shop, (address, replica) = Shop(serve, held_from=12), replicated
    primary, cut_off, meta = address.primary, [], "wdm:{Shop:tonight}:meta"

    def listing(request):
        if request.query["page"] == "1" and not cut_off:
            wait_for(lambda: int(replica.client.hget(meta, "settled") or 0) > 0)
            cut_off.append(replica.promote())
        return shop.listing(request)

    shop.site.pages["/list"] = listing
    workers = [worker(name, shop.rule, address, *FEW) for name in "ab"]
    shop.wait_for("a", "b")
    assert int(replica.client.hget(meta, "settled")) < int(primary.client.hget(meta, "settled"))
    address.primary = replica
    primary.kill()
    shop.open.set()
    for each in workers:
        result = each.finish()
        assert (result.code, "Run the same command again" in result.log) == (1, True), result.log
        assert not (each.folder / "out.json").exists()
    shop.assert_whole(worker("again", shop.rule, address).written())


@pytest.mark.slow
def test_a_redis_that_forgets_or_stays_away_fails_the_run(serve, start_redis, worker):
    shop, flushed, gone = Shop(serve, held_from=12), start_redis(), start_redis()
    workers = {
        "no longer holds all of this run": worker("a", shop.rule, flushed),
        "Can't reach Redis": worker("b", shop.rule, gone, "-s", "WDM_REDIS_WAIT_SECONDS=1"),
    }
    shop.wait_for("a", "b")
    flushed.client.flushall()
    gone.kill()
    shop.open.set()
    for message, each in workers.items():
        result = each.finish()
        assert (result.code, message in result.log, "Traceback" in result.log) == (1, True, False), result.log
        assert not (each.folder / "out.json").exists()
        assert "journal_failed" in result.errors[0]["reason"]


@pytest.mark.slow
def test_the_delay_and_retry_after_hold_for_all_workers_together(serve, start_redis, worker):
    shop, redis = Shop(serve, pages=2), start_redis()
    shop.open.set()
    both_are_up, refused = threading.Barrier(2), []

    def robots(request):
        both_are_up.wait(60)

    def product(request):
        if request.query["n"] == "12" and not refused:
            refused.append(time.monotonic())
            return Reply("", 429, {"Retry-After": "2"})
        return shop.product(request)

    # Only a worker with a task asks for robots.txt, so the first page comes from a worker that then stops.
    paced = ("-s", "DOWNLOAD_DELAY=0.15", "-s", "DOWNLOAD_DELAY_JITTER=0", "-s", "RETRY_ENABLED=True", *FEW)
    first = worker("first", shop.rule, redis, "-s", "CLOSESPIDER_PAGECOUNT=1", "-s", "ROBOTSTXT_OBEY=False")
    assert first.finish().code == 1
    assert redis.client.zcard("wdm:{Shop:tonight}:leases") == 0
    shop.times.clear()
    shop.site.pages |= {"/robots.txt": robots, "/product": product}
    for each in [worker(name, shop.rule, redis, *paced) for name in "ab"]:
        shop.assert_whole(each.written())
    # Lower bounds only, which a busy machine can't break. On their own delays, two workers would need half as long.
    assert len(shop.times) >= 12
    assert shop.times[-1] - shop.times[0] > 2 + 0.15 * (len(shop.times) - 4)
    assert len([at for at in shop.times if refused[0] + 0.7 < at < refused[0] + 2]) == 0


@pytest.mark.slow
def test_crawl_delay_holds_for_all_workers_together(serve, start_redis, worker):
    shop, redis = Shop(serve, pages=1), start_redis()
    shop.open.set()
    shop.site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.5"
    for each in [worker(name, shop.rule, redis, "-s", "CONCURRENT_REQUESTS=2") for name in "ab"]:
        shop.assert_whole(each.written())
    assert {seen.headers["User-Agent"] for seen in shop.site.seen if seen.path == "/product"} == {"a", "b"}
    assert shop.site.seen[-1].at - shop.site.seen[0].at >= 0.5 * 11


def test_each_worker_logs_in_and_no_secret_reaches_redis(serve, start_redis, worker, monkeypatch, tmp_path):
    shop, redis = Shop(serve), start_redis("--appendonly", "yes", password="redis-sesame")
    sessions, numbers = {}, itertools.count()

    def sign_in(request):
        if request.method == "POST" and request.form == {"password": "shop-sesame"}:
            sessions[session := f"sid={next(numbers)}"] = request.headers["User-Agent"]
            return redirect("/welcome", Set_Cookie=session)
        return "<form method=post><input type=password name=password></form>"

    def private(page):
        def answer(request):
            is_known = sessions.get(request.headers["Cookie"]) == request.headers["User-Agent"]
            return page(request) if is_known else redirect("/signin")

        return answer

    def product(request):
        return shop.product(request) if request.query["key"] == "shop-sesame" else None

    def listing(request):
        return shop.listing(request).replace("/product?", "/product?key=shop-sesame&amp;")

    shop.site.pages |= {
        "/signin": sign_in,
        "/welcome": "Hello",
        "/list": private(listing),
        "/product": private(product),
    }
    rule = RULE.format(url=shop.site.url, login=LOGIN)
    monkeypatch.setenv("SHOP_PASSWORD", "shop-sesame")
    workers = [worker(name, rule, redis, *FEW, "-L", "DEBUG") for name in "ab"]
    monkeypatch.setenv("SHOP_PASSWORD", "mistyped")
    locked_out = worker("locked-out", rule, redis).finish()
    assert (locked_out.code, "The login failed" in locked_out.log) == (1, True)
    shop.wait_for("a", "b")
    sessions.clear()
    shop.open.set()
    for each in workers:
        shop.assert_whole(each.written())
        assert "sesame" not in each.log
        assert "scheduler/dequeued/redis" in each.log
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.aof"))
    assert b"/product?key=" in stored
    assert b"sesame" not in stored
    requests = len(shop.site.seen)
    shop.assert_whole(worker("late", rule, redis).written())
    assert len(shop.site.seen) == requests


def test_forms_and_next_pages_stay_with_the_session_that_they_came_from(serve, start_redis, worker):
    redis, searches = start_redis(), {}
    rule = """<Wiccap Name="Shop" Url="{url}/"><Region Name="Searches"><Record Name="Search">
      <Mapping><Link Type="Form"><Form Css="form"><Input Name="q" Each="True"/></Form></Link></Mapping>
      <Region Name="Hits" Next="a"><Record Name="Hit" Css="li"><Item Name="text"/></Record></Region>
    </Record></Region></Wiccap>"""

    def form(request):
        wait_for(lambda: sum(client["cmd"] == "evalsha" for client in redis.client.client_list()) == 2)
        options = "".join(f"<option>{letter}</option>" for letter in "abc")
        return Reply(
            f"<form method=post action=/find><select name=q>{options}</select></form>", headers={"Set-Cookie": "s=1"}
        )

    def find(request):
        time.sleep(0.25)  # Time for the idle worker to look for work.
        if request.headers["Cookie"] != "s=1":
            return Reply("", 403)
        if request.method == "GET":
            return f"<li>{searches[request.query['id']]} 2</li>"
        searches[key := str(len(searches))] = request.form["q"]
        return f"<li>{request.form['q']} 1</li><a href='/find?id={key}'>Next</a>"

    site = serve({"/": form, "/find": find})
    workers = [worker(name, rule.format(url=site.url), redis, "-s", "CONCURRENT_REQUESTS=1") for name in "ab"]
    expected = [{"Hits": [{"text": f"{letter} {page}"} for page in (1, 2)]} for letter in "abc"]
    for each in workers:
        assert json.loads(each.written()) == {"Shop": {"Searches": expected}}


@pytest.mark.parametrize(("stated", "code"), [(30, 0), (31, 1)])
def test_total_counts_the_records_of_all_workers(serve, start_redis, worker, stated, code):
    shop, redis = Shop(serve), start_redis()
    count = f'<Item Name="count" Value="{stated}"/><Region Total="count" '
    workers = [worker(name, shop.rule.replace("<Region ", count), redis, *FEW) for name in ("one", "two")]
    shop.wait_for("one", "two")
    shop.open.set()
    runs = [each.finish() for each in workers]
    assert [(run.code, "30 of 31" in run.log) for run in runs] == [(code, bool(code))] * 2
