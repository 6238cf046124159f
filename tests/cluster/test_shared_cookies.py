"""Workers share the crawl's cookies, and take turns in own sessions."""

import json
import time

import pytest

from support import Reply, wait_for
from support.session_site import CLASSES, SCHOOLS, STAFF, SessionSite, classes, pages_of, staff


def test_a_second_worker_has_the_cookie_that_the_first_was_given(serve, start_redis, worker):
    def price(request):
        wait_for(lambda: len({seen.headers["User-Agent"] for seen in site.seen if seen.path == "/price"}) == 2)
        return f"<p>{request.headers.get('Cookie', 'dollars')}</p>"

    links = "".join(f"<a href=/price?{number}>x</a>" for number in range(6))
    site = serve({"/": Reply(links, headers={"Set-Cookie": "currency=euro"}), "/price": price})
    rule = f'<Wiccap Name="T" Url="{site.url}/"><Item Name="v" Multiple="True" Follow="a"/></Wiccap>'
    redis = start_redis()
    for each in [worker(name, rule, redis, "-s", "CONCURRENT_REQUESTS=1") for name in "ab"]:
        assert json.loads(each.written()) == {"T": {"v": ["currency=euro"] * 6}}


@pytest.mark.parametrize("options", [{}, {"starts_at_home": False}, {"needs_login": True}])
def test_a_worker_takes_over_in_the_middle_of_a_session(serve, start_redis, worker, options):
    site, redis = SessionSite(serve, **options), start_redis()
    rule = site.rule(STAFF + CLASSES)
    lease = ("-s", "WDM_LEASE_SECONDS=2")
    first = worker("a", rule, redis, *lease)
    site.after = lambda request: first.process.kill() if site.site.targets.count("/staff") == 2 else None
    first.process.wait(60)
    site.after = lambda request: time.sleep(0.01)
    for each in [worker(name, rule, redis, *lease) for name in "bc"]:
        assert pages_of(json.loads(each.written())["T"]) == [staff(name) | classes(name) for name in SCHOOLS]
