"""An answer that is not the page is a failed fetch: it is asked for again where that can help, and is never data."""

import gzip
import json
import random
import shutil
import zlib
from collections import Counter

import pytest

from support import QUICK, Reply, command, redirect
from support.simulation import simulate
from wiccap_scrapy import dump_rule, extract, parse_rule
from wiccap_scrapy.crawl._compat import brotli, zstd
from wiccap_scrapy.crawl.compression import is_stream_whole
from wiccap_scrapy.rule.errors import RuleError

RETRYING = ("-s", "RETRY_ENABLED=True", "-s", "RETRY_TIMES=1")
GOOD = "<html><body><h1>Mug</h1></body></html>"
CHALLENGE = "<html><body><h1>Checking your browser</h1></body></html>"
LONG = f"<h1>Mug</h1><p>{random.Random(1).randbytes(3000).hex()}</p>".encode()
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


def packed(encoding, share):
    body = PACKERS[encoding](LONG)
    return Reply(body[: int(len(body) * share)], headers={"Content-Encoding": encoding})


def refreshing(content, body="<h1>Mug</h1>"):
    return f'<html><head><meta http-equiv="refresh" content="{content}"></head><body>{body}</body></html>'


def in_turn(*replies):
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def shop(serve, pages, link="", **others):
    """Serves a list that links to each page, and returns the site with a rule that reads their headings."""
    links = "".join(f'<li><a href="/p/{name}">{name}</a></li>' for name in pages)
    own = {f"/p/{name}": page for name, page in pages.items()}
    site = serve({"/": f"<h1>Teapot</h1><ul>{links}</ul>", **own, **{f"/{k}": page for k, page in others.items()}})
    return (
        site,
        f"""<Wiccap Name="T" Url="{site.url}/"><Region Name="All"><Record Name="Thing" Css="li">
      <Item Name="name" Css="a"/><Section Name="more" Follow="a" {link}><Item Name="title" Css="h1"/></Section>
    </Record></Region></Wiccap>""",
    )


def titles(done):
    return {thing["name"]: thing["more"]["title"] for thing in done.tree["All"]}


def reasons(done):
    return {error["url"].rpartition("/")[2]: error["reason"] for error in done.errors}


def fetches(site):
    return Counter(target[3:] for target in site.targets if target.startswith("/p/"))


PASSING = {
    "challenge": (CHALLENGE, "block page"),
    "reloading": (refreshing(5, "<h1>Checking your browser</h1>Please wait"), "block page"),
    "marked": (Reply("<h1>Hello</h1>", headers={"cf-mitigated": "challenge"}), "Cf-Mitigated"),
    "empty": ("", "empty page"),
    "api": (Reply('{"error": "busy"}', headers={"Content-Type": "application/json"}), "busy"),
    "sent-away": (redirect("/maintenance"), "redirected to"),
    "stub": (Reply(gzip.compress(LONG)[:12], headers={"Content-Encoding": "gzip"}), "broke off"),
    **{encoding: (packed(encoding, 0.7), "broke off") for encoding in PACKERS},
}
LASTING = {
    "gone": ("<title>404 Not Found</title><h1>Over $50</h1>", "not found"),
    "home": (redirect("/"), "home page"),
    "private": (redirect("/login"), "<Login>"),
}


def test_a_wrong_page_is_retried_where_that_can_help_and_is_then_an_error(serve, crawl):
    wrong = PASSING | LASTING
    pages = {name: page for name, (page, _) in wrong.items()}
    pages |= {f"{name}-once": in_turn(page, GOOD) for name, (page, _) in PASSING.items()}
    pages |= {f"{encoding}-whole": packed(encoding, 1) for encoding in PACKERS}
    site, rule = shop(serve, pages, maintenance="<h1>Tea break</h1>", login="<h1>Hello</h1>")
    done = crawl(rule, *RETRYING)
    assert done.code == 1
    assert titles(done) == {name: None if name in wrong else "Mug" for name in pages}
    assert {name: cause in reasons(done)[name] for name, (_, cause) in wrong.items()} == dict.fromkeys(wrong, True)
    assert fetches(site) == {name: 2 if name.removesuffix("-once") in PASSING else 1 for name in pages}


@pytest.mark.parametrize("has_reactor", [True, False], ids=["twisted", "aiohttp"])
def test_html_with_no_length_must_show_its_end_whichever_handler_fetches_it(serve, crawl, has_reactor):
    cut, unmeasured = "<html><body><h1>Mug</h1><p>Blue</p>", {"Content-Length": None, "Connection": "close"}
    pages = {
        "cut": Reply(cut, headers=unmeasured),
        "whole": Reply(GOOD, headers=unmeasured),
        "careless": cut,
        "chunked": Reply(f"{len(cut):x}\r\n{cut}\r\n0\r\n\r\n", headers=unmeasured | {"Transfer-Encoding": "chunked"}),
    }
    done = crawl(shop(serve, pages)[1], f"-sTWISTED_REACTOR_ENABLED={has_reactor}")
    assert (done.code, titles(done)) == (1, dict.fromkeys(pages, "Mug") | {"cut": None}), done.log
    assert "broke off before </html>" in reasons(done)["cut"]


@pytest.mark.parametrize("policy", ["scrapy.extensions.httpcache.DummyPolicy", "wiccap_scrapy.RevalidatingPolicy"])
def test_a_wrong_page_never_enters_the_cache(serve, crawl, tmp_path, policy):
    tagged = {"ETag": '"1"'}
    zipped = Reply(gzip.compress(CHALLENGE.encode()), headers=tagged | {"Content-Encoding": "gzip"})
    pages = {"a": in_turn(zipped, GOOD), "b": in_turn(packed("gzip", 0.7), GOOD), "c": Reply(GOOD, headers=tagged)}
    done = crawl(shop(serve, pages)[1], *RETRYING, "-s", "HTTPCACHE_ENABLED=True", "-s", f"HTTPCACHE_POLICY={policy}")
    assert (done.code, set(titles(done).values())) == (0, {"Mug"}), done.log
    stored = "".join(path.read_text() for path in tmp_path.glob(".scrapy/**/meta"))
    assert [name for name in pages if f"/p/{name}" in stored] == ["c"]


def test_only_a_prompt_refresh_to_another_page_is_a_redirect(serve, crawl):
    pages = {
        "reloads": refreshing("60"),
        "reloads-soon": refreshing("2; url=/p/reloads-soon#top"),
        "times-out": refreshing("90; url=/other"),
        "prompt": refreshing("0; url=/good", "<h1>Stub</h1>"),
        "moved": refreshing("10; url=/good", "<h1>This page has moved</h1>"),
        "waits": in_turn(refreshing("1", "<h1>Searching...</h1>"), GOOD),
        "cookie": in_turn(Reply(refreshing("0", "<h1>Hi</h1>"), headers={"Set-Cookie": "a=1"}), GOOD),
    }
    site, rule = shop(serve, pages, good=GOOD, other="<h1>Other</h1>")
    done = crawl(rule)
    assert (done.code, titles(done)) == (0, dict.fromkeys(pages, "Mug")), done.log
    assert fetches(site) == dict.fromkeys(pages, 1) | {"waits": 2, "cookie": 2}


def test_expect_refuses_other_pages_and_overrules_the_detection_in_a_crawl_and_a_recording(serve, crawl, tmp_path):
    pages = {"odd": "<h1>Tea break</h1>", "book": "<h1 class=name>Access denied</h1>"}
    site, rule = shop(serve, pages, link='Expect="h1.name"')
    done = crawl(rule, *RETRYING)
    assert (titles(done), fetches(site)) == ({"odd": None, "book": "Access denied"}, {"odd": 2, "book": 1})
    assert 'does not match Expect="h1.name"' in reasons(done)["odd"]
    site.pages["/p/odd"] = "<h1 class=name>Mug</h1>"
    recorded = command("wiccap", "test", "rule.xml", "--record", cwd=tmp_path)
    assert recorded.returncode == command("wiccap", "test", "rule.xml", cwd=tmp_path).returncode == 0, recorded.stderr


def test_the_detection_can_be_switched_off_and_a_204_is_no_error(serve, crawl):
    _, rule = shop(serve, {"a": CHALLENGE, "b": Reply("", 204)})
    assert list(reasons(crawl(rule))) == ["a"]
    done = crawl(rule, "-s", "WDM_DETECT_ERROR_PAGES=False")
    assert (done.errors, titles(done)["a"]) == ([], "Checking your browser")


def test_a_rendered_link_is_judged_by_what_the_browser_ends_with(serve, crawl, require):
    require(shutil.which("chromium"), "chromium")
    turning = "{}<script>document.querySelector('h1').textContent = {!r}</script>".format
    pages = {"clears": turning(CHALLENGE, "Mug"), "fails": turning(GOOD, "Page not found")}
    done = crawl(shop(serve, pages, link='Render="True"')[1])
    assert (titles(done), list(reasons(done))) == ({"clears": "Mug", "fails": None}, ["fails"])


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_stream_is_whole_only_with_its_end(encoding):
    whole = PACKERS[encoding](LONG)
    assert is_stream_whole(encoding.encode(), whole, LONG)
    assert not any(is_stream_whole(encoding.encode(), whole[:end], LONG[:9]) for end in range(20, len(whole), 97))


LIST = '<Region Name="All" {}>{}<Record Name="R" Css="li"><Item Name="n"/></Record></Region>'
NEXT = '<Link Type="Dynamic" {}><Locator Type="ByPath" Css="a"/></Link>'


@pytest.mark.parametrize(
    ("root", "region", "inside"),
    [
        ('Expect="ul"', 'Next="a"', ""),
        ("", 'Next="a" Expect="ul"', ""),
        ("", "", f'<Next Expect="ul">{NEXT.format("")}</Next>'),
        ("", "", "<Next>" + NEXT.format('Expect="ul"') + "</Next>"),
    ],
)
def test_expect_holds_for_the_further_pages_of_a_list(root, region, inside):
    pages = {"/": '<ul><li>a</li></ul><a href="/2">Next</a>', "/2": "<ol><li>Tea break</li></ol>"}
    done = simulate(LIST.format(region, inside), pages, root=f'Url="http://shop.test/" {root}')
    assert "Tea break" not in json.dumps(done.tree) and 'Expect="ul"' in done.errors[0]
    rule = parse_rule(f'<Wiccap Name="T" {root}>{LIST.format(region, inside)}</Wiccap>')
    assert parse_rule(dump_rule(rule)) == rule


def test_a_page_that_no_results_matches_is_the_page():
    done = simulate(LIST.format('NoResults="h1.none"', ""), {"/": '<h1 class="none">Not found</h1>'})
    assert (done.tree, done.errors, done.failed_checks) == ({"All": []}, [], [])


def test_extract_gives_no_data_from_a_wrong_page():
    rule = '<Wiccap Name="T" {}><Item Name="title" Css="h1"/></Wiccap>'
    refused = extract(parse_rule(rule.format("")), CHALLENGE)
    assert not refused.ok and refused.tree["T"]["title"] is None
    assert extract(parse_rule(rule.format('Expect="h1"')), CHALLENGE).ok


def test_learning_stops_at_a_fetched_wrong_page_and_warns_of_a_saved_one(serve, tmp_path):
    example = "title=Checking your browser"
    fetched = command("wiccap", "learn", serve({"/": CHALLENGE}).url, example, *QUICK, cwd=tmp_path)
    assert fetched.returncode == 1 and "WDM_DETECT_ERROR_PAGES=False" in fetched.stderr
    (tmp_path / "saved.html").write_text(CHALLENGE)
    saved = command("wiccap", "learn", "saved.html", example, cwd=tmp_path)
    assert "may not be the page" in saved.stderr and "<Item" in saved.stdout


@pytest.mark.parametrize(
    ("node", "message"),
    [('<Item Name="a" Css="b" Expect="p"/>', "Expect belongs on"), ('<Item Name="a" Follow="a" Expect="p["/>', "CSS")],
)
def test_a_misused_expect_is_refused(node, message):
    with pytest.raises(RuleError, match=message):
        parse_rule(f'<Wiccap Name="T">{node}</Wiccap>')
