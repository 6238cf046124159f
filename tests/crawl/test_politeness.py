"""What a site sees of a crawl. Times are the server's own, and only their order and lower bounds count."""

import signal
import socket
import subprocess
import time
from email.utils import formatdate

import pytest
from scrapy.http import Response

from support import QUICK, Reply, command, redirect, start, wait_for
from wiccap_scrapy.crawl.politeness.pacer import retry_after
from wiccap_scrapy.crawl.politeness.robots import MAX_RULE_BYTES

RULE = """<Wiccap Name="Shop" Url="{}/" Hosts="127.0.0.1 127.0.0.2">
  <Record Name="R" Css="li" Repetitive="True"><Section Name="page" Follow="a"><Item Name="v" Css="h1"/></Section></Record>
</Wiccap>"""
PAGE = "<h1>Page</h1>"
RETRY = ("-s", "RETRY_ENABLED=True")
THROTTLE = ("-s", "AUTOTHROTTLE_ENABLED=True", "-s", "AUTOTHROTTLE_START_DELAY=0")
NO_SECRETS = "User-agent: *\nDisallow: /secret\n"


def listing(*links):
    return "".join(f'<li><a href="{link}">Link</a></li>' for link in links)


def numbered(count, site=""):
    return [f"{site}/{number}" for number in range(count)]


def assert_spaced(requests, delay):
    """The first was answered before the second was sent, so each later one has a bound that no load can break."""
    first, _, *rest = requests
    assert rest
    assert [seen.at - first.at >= delay * place for place, seen in enumerate(rest, 1)] == [True] * len(rest)


def once(reply, then=PAGE):
    replies = [reply]
    return lambda request: replies.pop() if replies else then


@pytest.mark.parametrize(
    "setting", ['DOWNLOAD_SLOTS={"127.0.0.1": {"delay": 0.2}}', "DOWNLOAD_DELAY=0.2"], ids=["slot", "everywhere"]
)
def test_the_users_delay_is_a_floor_under_autothrottle(serve, crawl, setting):
    site = serve({"/": listing(*numbered(6)), "*": PAGE})
    assert crawl(RULE.format(site.url), *THROTTLE, "-s", setting, "-sAUTOTHROTTLE_MAX_DELAY=0.01").code == 0
    assert_spaced(site.seen, 0.2)


def test_a_host_gets_no_more_requests_at_a_time_than_the_user_allows(serve, crawl):
    site = serve({"/": listing(*numbered(8)), "*": lambda request: time.sleep(0.1) or PAGE})
    assert crawl(RULE.format(site.url), "-sCONCURRENT_REQUESTS_PER_DOMAIN=2").code == 0
    times = [seen.at for seen in site.seen[2:]]
    assert [later - earlier >= 0.1 for earlier, later in zip(times, times[2:], strict=False)] == [True] * 6


def test_a_redirected_request_takes_the_delay_of_its_new_host(serve, crawl):
    slow = serve({"*": PAGE}, "127.0.0.2")
    site = serve({"/": listing(*numbered(5)), "*": lambda request: redirect(slow.url + request.path)})
    assert crawl(RULE.format(site.url), '-sDOWNLOAD_SLOTS={"127.0.0.2": {"delay": 0.2}}').code == 0
    assert_spaced(slow.seen, 0.2)


def test_a_projects_own_delay_downloader_and_robots_middleware_are_kept(serve, tmp_path):
    site = serve({"/robots.txt": Reply("", 503), "/": listing(*numbered(4)), "*": PAGE})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url))
    (tmp_path / "own.py").write_text("""
from scrapy.core.downloader import Downloader
from wiccap_scrapy import WdmSpider

class Marking(Downloader):
    def fetch(self, request):
        request.headers["X-Own"] = "yes"
        return super().fetch(request)

class Own(WdmSpider):
    name, rule, download_delay = "own", "rule.xml", 0.2
    custom_settings = {
        "DOWNLOADER": Marking,
        "DOWNLOADER_MIDDLEWARES": {"scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None},
    }
""")
    done = command("scrapy", "runspider", "own.py", *THROTTLE, "-sAUTOTHROTTLE_MAX_DELAY=0.01", cwd=tmp_path)
    assert "Complete: 5 pages" in done.stderr
    assert [seen.headers["X-Own"] for seen in site.seen] == ["yes"] * 5
    assert_spaced(site.seen, 0.2)


@pytest.mark.parametrize(("asked", "is_capped"), [("0.2", False), ("86400", True)])
def test_crawl_delay_is_kept_up_to_its_limit(serve, crawl, asked, is_capped):
    site = serve({"/robots.txt": f"User-agent: *\nCrawl-delay: {asked}", "/": listing(*numbered(5)), "*": PAGE})
    run = crawl(RULE.format(site.url), *THROTTLE, "-sWDM_MAX_CRAWL_DELAY=0.2")
    assert (run.code, "raise WDM_MAX_CRAWL_DELAY" in run.log) == (0, is_capped)
    assert_spaced(site.seen, 0.2)


def test_the_authoring_tools_keep_crawl_delay(serve, tmp_path):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.4", "/": listing(*numbered(4)), "*": PAGE})
    command("wiccap", "discover", site.url, "--max-pages", 4, cwd=tmp_path)
    assert_spaced(site.seen, 0.4)


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_back_the_requests_that_are_already_queued(serve, crawl, status):
    site = serve({"/": listing(*numbered(12)), "*": once(Reply("", status, {"Retry-After": "1"}))})
    run = crawl(RULE.format(site.url), *RETRY, "-sCONCURRENT_REQUESTS_PER_DOMAIN=1")
    assert (run.code, len(run.tree["R"])) == (0, 12)
    refused, *later = site.seen[2:]
    assert len(later) == 12
    assert later[0].at - refused.at >= 1


@pytest.mark.parametrize("host", ["127.0.0.2", "127.0.0.1"], ids=["another name", "another port"])
def test_a_pause_holds_up_neither_another_host_nor_a_stop(serve, crawl, tmp_path, host):
    other = serve({"*": PAGE}, host)
    links = listing(*numbered(50), *numbered(3, other.url))
    site = serve({"/": links, "*": once(Reply("", 429, {"Retry-After": "86400"}))})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url))
    options = (*RETRY, "-sCONCURRENT_REQUESTS_PER_DOMAIN=1", "-sJOBDIR=job")
    process = start("wiccap", "run", "rule.xml", *QUICK, *options, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    try:
        wait_for(lambda: len(other.targets) == 3)
        process.send_signal(signal.SIGINT)
        log = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert "asks for a pause of 86400 s, but gets 600 s" in log
    assert "Traceback" not in log
    assert len(site.targets) == 2
    resumed = crawl(RULE.format(site.url), *options)
    assert (resumed.code, len(resumed.tree["R"])) == (0, 53)


def test_requests_that_wait_when_the_spider_is_closed_are_left_for_the_resume(serve, crawl):
    site = serve({"/": listing(*numbered(5)), "*": once(Reply("", 429, {"Retry-After": "500"}))})
    options = (*RETRY, "-sCONCURRENT_REQUESTS_PER_DOMAIN=1", "-sJOBDIR=job")
    assert "closespider_timeout" in crawl(RULE.format(site.url), *options, "-sCLOSESPIDER_TIMEOUT=1").log
    resumed = crawl(RULE.format(site.url), *options, "-sWDM_MAX_RETRY_AFTER=0")
    assert (resumed.code, len(resumed.tree["R"])) == (0, 5)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 120 ", 120),
        ("1.5", 1.5),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("Sun, 06 Nov 99999999999 08:00:00 GMT", 0),
        *((text, 0) for text in ("", "-5", "soon", "nan", "²")),
    ],
)
def test_retry_after_is_read_by_the_sites_own_clock(header, seconds):
    headers = {"Retry-After": header, "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    assert retry_after(Response("http://shop.test", headers=headers)) == seconds


def test_a_retry_after_date_is_read_by_our_clock_if_the_site_shows_none():
    headers = {"Retry-After": formatdate(time.time() + 1000, usegmt=True)}
    assert 500 < retry_after(Response("http://shop.test", headers=headers)) <= 1000


def test_each_origin_is_crawled_as_its_own_robots_txt_allows(serve, crawl):
    padding = "# " + "x" * (MAX_RULE_BYTES - len("User-agent: *\n# \nDisallow: /s")) + "\n"
    hops = {f"/hop{number}": redirect(f"/hop{number + 1}") for number in range(4)}
    allowing = {
        "absent": Reply(NO_SECRETS, 404),
        "forbidden": Reply(NO_SECRETS, 403),
        "redirect loop": redirect("/robots.txt"),
        "words of our comment": "User-agent: crawler\nDisallow: /",
        "our group before Scrapy's": "User-agent: Scrapy\nDisallow: /\n\nUser-agent: wiccap-scrapy\nAllow: /",
        "our group first": "User-agent: *\nDisallow: /\n\nUser-agent: wiccap-scrapy\nAllow: /",
        "cut by the size limit": f"User-agent: *\n{padding}Disallow: /something-else\nDisallow: /",
    }
    forbidding = {
        "our token": "User-agent: WICCAP-Scrapy\nDisallow: /secret\n\nUser-agent: *\nAllow: /",
        "Scrapy's group": "User-agent: *\nAllow: /\n\nUser-agent: Scrapy\nDisallow: /secret",
        "five redirects": redirect("/hop0"),
        "UTF-8 mark": NO_SECRETS.encode("utf-8-sig"),
        "UTF-16 mark": NO_SECRETS.replace("\n", "\r\n").encode("utf-16"),
        "late in a large file": "#\n" * 255_000 + NO_SECRETS + "#\n" * 500_000,
        "after a retry": once(Reply("", 500), NO_SECRETS),
    }
    sites = {
        name: serve({"/robots.txt": robots, **hops, "/hop4": NO_SECRETS, "*": PAGE})
        for name, robots in (allowing | forbidding).items()
    }
    home = serve({"/": listing(*(f"{site.url}/{path}" for site in sites.values() for path in ("secret", "open")))})
    run = crawl(RULE.format(home.url), *RETRY, "-sDOWNLOAD_MAXSIZE=100000")
    assert [name for name, site in sites.items() if "/secret" in site.targets] == list(allowing)
    assert all("/open" in site.targets for site in sites.values())
    assert [error["reason"] for error in run.errors] == ["Forbidden by robots.txt"] * len(forbidding)
    assert [seen.path for seen in sites["absent"].seen].count("/robots.txt") == 1


def test_a_failing_robots_txt_forbids_the_site_until_the_user_says_otherwise(serve, crawl):
    site = serve({"/robots.txt": Reply("", 503), "/": listing("/a"), "*": PAGE})
    run = crawl(RULE.format(site.url), *RETRY)
    assert (run.code, [seen.path for seen in site.seen]) == (1, ["/robots.txt"] * 3)
    assert run.errors[0]["reason"].startswith("HTTP 503 Service Unavailable. That was the answer for robots.txt")
    assert "WDM_ROBOTSTXT_REQUIRED=False" in run.log
    run = crawl(RULE.format(site.url), "-sWDM_ROBOTSTXT_REQUIRED=False")
    assert (run.code, site.targets, "goes on without it" in run.log) == (0, ["/", "/a"], True)


def test_a_site_that_is_down_is_reported_as_down(crawl):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = crawl(RULE.format(f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert (run.code, "Traceback" in run.log, "Forbidden" in run.log) == (1, False, False)
    assert run.errors[0]["reason"].startswith("DownloadConnectionRefusedError")


def test_a_site_whose_robots_txt_comes_back_is_crawled_again(serve, crawl):
    other = serve({"/robots.txt": once(Reply("", 500), NO_SECRETS), "*": PAGE})
    site = serve({"/": listing(*numbered(4, other.url))})
    run = crawl(RULE.format(site.url), "-sCONCURRENT_REQUESTS=1")
    assert (len(run.errors), len(other.targets)) == (1, 3)


def test_the_http_cache_does_not_make_a_failure_of_robots_txt_last(serve, crawl):
    site = serve({"/robots.txt": once(Reply("", 500), NO_SECRETS), "/": listing("/secret", "/open"), "*": PAGE})
    crawl(RULE.format(site.url), *RETRY, "-sHTTPCACHE_ENABLED=True")
    assert site.targets == ["/", "/open"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting", ["TWISTED_REACTOR=twisted.internet.selectreactor.SelectReactor", "TWISTED_REACTOR_ENABLED=False"]
)
def test_delays_and_pauses_hold_without_the_usual_reactor(serve, tmp_path, setting):
    pages = {"/": listing(*numbered(4)), "*": once(Reply("", 429, {"Retry-After": "1"}))}
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.2", **pages})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url))
    (tmp_path / "own.py").write_text("import wiccap_scrapy\nclass Own(wiccap_scrapy.WdmSpider): rule = 'rule.xml'")
    options = (
        "-s",
        setting,
        "-sFORCE_CRAWLER_PROCESS=" + str("select" in setting),
        "-sCONCURRENT_REQUESTS_PER_DOMAIN=1",
    )
    done = command("scrapy", "runspider", "own.py", *options, cwd=tmp_path, cold=True)
    assert "Complete: 5 pages" in done.stderr
    assert_spaced(site.seen, 0.2)
    assert site.seen[3].at - site.seen[2].at >= 1


def test_a_day_old_robots_txt_is_fetched_again_and_kept_if_that_fails(serve, tmp_path):
    answers = iter(["", NO_SECRETS])
    site = serve({"/robots.txt": lambda request: next(answers, Reply("", 500)), "/": listing("/secret1", "/secret2")})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url))
    (tmp_path / "own.py").write_text("""
from wiccap_scrapy import WdmSpider
from wiccap_scrapy.crawl.politeness import robots

assert robots.FRESH_SECONDS == 24 * 3600
robots.FRESH_SECONDS = 0

class Own(WdmSpider):
    name, rule = "own", "rule.xml"
""")
    done = command("scrapy", "runspider", "own.py", *QUICK, "-sCONCURRENT_REQUESTS=1", cwd=tmp_path)
    assert [seen.path for seen in site.seen] == ["/robots.txt", "/", "/robots.txt", "/robots.txt"]
    assert all(part in done.stderr for part in ("Forbidden by robots.txt", "The last copy still holds"))


def test_robots_txt_goes_through_the_proxy_of_its_page(serve, tmp_path):
    site, proxy = serve({}), serve({"/robots.txt": NO_SECRETS, "/": listing("/secret", "/open"), "*": PAGE})
    (tmp_path / "rule.xml").write_text(RULE.format(site.url))
    (tmp_path / "own.py").write_text(f"""
from wiccap_scrapy import WdmSpider

class Own(WdmSpider):
    name, rule = "own", "rule.xml"

    def prepare_request(self, request):
        request.meta["proxy"] = "{proxy.url}"
        return request
""")
    command("scrapy", "runspider", "own.py", *QUICK, cwd=tmp_path)
    assert ([seen.path for seen in proxy.seen], site.seen) == (["/robots.txt", "/", "/open"], [])
