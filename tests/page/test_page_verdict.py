"""The verdict on made-up pages: wrong ones of each kind, and right ones that resemble them."""

import json
import random

import pytest

from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.verdict import Expected, judge
from wiccap_scrapy.page.verdict.endings import may_be_cut_off
from wiccap_scrapy.problems import Code

MENU = "<nav>" + "".join(f'<a href="/c/{n}">Department {n}</a>' for n in range(60)) + "</nav>"
FOOTER = "<footer><p>" + "All prices include tax, and delivery is charged by weight. " * 30 + "</p></footer>"
PROSE = "<p>A server sends this when it has nothing at an address, and search engines then drop the entry.</p>"
CARDS = "".join(f'<li><a href="/{n}">Mug {n}</a><b>$9</b><button>Add to cart</button></li>' for n in range(8))


def html(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def in_shop(title, main):
    return html(title, f'<header><a href="/">Teapot</a></header>{MENU}<main>{main}</main>{FOOTER}')


def code_of(source, required=(), sufficient=()):
    page = Page("http://shop.test/a", source if isinstance(source, str) else json.dumps(source))
    verdict = judge(page, Expected(tuple(map(Css, required)), tuple(map(Css, sufficient))))
    return verdict and verdict.code


WRONG = {
    Code.BLOCK_PAGE: [
        html("Teapot", "<h1>Verify your identity</h1><p>To continue, please complete the CAPTCHA below.</p>"),
        html("You are being redirected...", "<script>var sucuri_cloudproxy_js = ''</script>"),
        html("Teapot", "<h1>Your access to this site has been limited by the site owner</h1>"),
        html("Teapot", "<h1>Sorry, this content is not available in your region</h1>"),
        html("Un instant…", "<h1>shop.test</h1><p>Vérification que vous êtes humain. Cela prend un moment.</p>"),
        html("Вы не робот?", "<h1>Вы не робот?</h1><p>Подтвердите, что запросы отправляли вы, а не робот</p>"),
        html("安全验证", "<h1>安全验证</h1><p>请完成下方验证后继续操作</p>"),
        "<h1>Checking your browser</h1>",
        "<h1>Access denied</h1>",
        "Too many requests",
        html("Teapot", "<h2>Hold on</h2><p>We are checking your browser before you continue.</p>"),
        html("Teapot", "<h1>No scripts</h1><p>In order to continue, we need to verify that you're not a robot.</p>"),
        html("403", "<h1>403</h1><p>Forbidden</p>"),
        html("Access denied", "<h1>Access denied</h1><p>Your IP has been flagged.</p><time>10:00</time>"),
        html("Teapot", "<h1>Checking your browser before accessing shop.test</h1><p>This takes 5 seconds.</p>"),
        html("Just a moment...", "<noscript>Turn on scripts.</noscript><script>go()</script>"),
        html("Bir dakika", "<h1>shop.test</h1><p>Bekleyin</p><script>window._cf_chl_opt = {}</script>"),
        html("Attention Required! | Cloudflare", "<h1>Sorry, you have been blocked</h1><h2>Why?</h2>" + PROSE * 5),
        html("Access Denied", '<h1>Access Denied</h1>You don\'t have permission to access "/a".<p>Reference #18.4'),
        html("", '<iframe src="/_Incapsula_Resource?x=1">Request unsuccessful.</iframe>'),
        html("", "", '<script src="/_Incapsula_Resource?y=2"></script>'),
        html("shop.test", '<p id="cmsg">Please enable JS and disable any ad blocker</p><script>var dd={}</script>'),
        html("shop.test", '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
        html("Access to this page has been denied", '<div id="px-captcha"></div>'),
        html("", '<div id="challenge-container"></div>', '<script src="https://a.token.awswaf.com/c.js"></script>'),
        html("Making sure you&#39;re not a bot!", "<h1>Making sure you&#39;re not a bot!</h1><p>Loading...</p>"),
        html("Request Rejected", "The requested URL was rejected. Ask your administrator.<br><br>Support ID: 77"),
        html("Security check", '<h1>Security check</h1><form><div class="g-recaptcha"></div></form>'),
        html("Teapot", "<h1>Teapot</h1><p>Please verify you are a human to continue.</p>"),
        html("Teapot", "<h4>Enter the characters you see below</h4><p>We need to know that you're not a robot.</p>"),
        in_shop("Teapot", "<h1>Slow down!</h1><p>You have made too many requests. Try again in a minute.</p>"),
        in_shop("Teapot", "<h1>Zugriff verweigert</h1><p>Ihre IP-Adresse wurde gesperrt.</p>"),
        html("Teapot", "<h2>Доступ ограничен</h2><p>Попробуйте позже.</p>"),
        html("Teapot", "<p>Your IP address 10.1.2.3 has been temporarily blocked.</p>"),
    ],
    Code.SOFT_404: [
        in_shop("Teapot", "<h1>Oeps! Pagina niet gevonden</h1>"),
        in_shop("Teapot", "<h1>Sivua ei löytynyt</h1>"),
        in_shop("Teapot", "<h1>Produkt nicht gefunden</h1>"),
        in_shop("Teapot", "<h1>Whoops, our bad...</h1><p>The page you requested was not found, and we know why.</p>"),
        html("404 Not Found", '<div class="banner">Free delivery over <b class="price">$50</b></div>'),
        in_shop("Page not found | Teapot", f"<h1>Lost?</h1><ul>{CARDS}</ul>"),
        in_shop("Teapot", "<h1>Oops! That page can&rsquo;t be found.</h1><p>Try a search.</p>"),
        in_shop("Teapot", "<h1>404</h1><p>The page you are looking for has gone for a walk.</p>"),
        in_shop("Teapot", "<h2>Sorry, we couldn't find that page</h2>"),
        in_shop("Teapot", '<div class="alert">Product not found.</div>'),
        in_shop("Fehler 404 - Teapot", "<h1>Seite nicht gefunden</h1>"),
        html("Teapot", "<h1>Teapot</h1><h2>Error 404: page not found</h2>"),
        html("Teapot", f'{MENU}<div class="error">Sorry, the page you requested was not found.</div>{FOOTER}'),
        html("Lost", '<h1>Page not found</h1><article><h2><a href="/1">A post</a></h2><time>3 May</time></article>'),
        html("Page introuvable", "<p>Retour à l'accueil</p>"),
        html("ページが見つかりません", "<p>トップへ</p>"),
        html("Not Found", "<h1>Not Found</h1><p>The requested URL /a was not found on this server.</p>"),
    ],
    Code.LOGIN_PAGE: [html("Sign in", "<h1>Your session has expired</h1><p>Please log in again.</p>")],
    Code.ERROR_PAGE: [
        "<b>Warning</b>: mysqli_connect(): Too many connections in <b>/db.php</b> on line <b>3</b><br />No link",
        html("Database Error", "<h1>Error establishing a database connection</h1>"),
        html("503 Service Temporarily Unavailable", "<center><h1>503</h1></center><hr><center>nginx</center>"),
        html("Maintenance", "<h1>We'll be back soon!</h1><p>Sorry for the inconvenience.</p>"),
        in_shop("Teapot", "<h1>Something went wrong</h1><p>Please try again later.</p>"),
        html("Teapot", "<h1>Down for maintenance</h1><p>Back at 14:00.</p>"),
        html("Wartungsarbeiten", "<h1>Wartungsarbeiten</h1><p>Wir sind in Kürze wieder da.</p>"),
        html("Teapot", "<h1>Under maintenance</h1><p>Back in an hour.</p>"),
        html("Error", "<p>An unexpected error occurred while processing your request.</p>"),
        "<html><body><ul><li>Mug</li><br />\n<b>Fatal error</b>: Out of memory in <b>a.php</b> on line <b>9</b><br />",
        "SQLSTATE[HY000] [2002] Connection refused",
    ],
    Code.EMPTY_PAGE: ["", " \n", "<html><head></head><body></body></html>"],
    Code.API_ERROR: [
        {"name": "TimeoutError", "message": "Query timed out", "statusCode": 500},
        {"error": "rate limited", "remaining": 0, "reset": 1700},
        {"meta": {"code": 429, "error_message": "Slow down"}, "data": []},
        {"code": 1001, "message": "Invalid token", "data": None},
        {"error": {"code": 500, "message": "Backend failed"}, "items": []},
        {"success": False, "message": "Bad token", "data": None},
        {"ok": False, "error": "invalid_auth"},
        {"status": "error", "code": 17},
        {"code": 503, "msg": "busy", "data": {}},
        {"data": {"product": None}, "errors": [{"message": "Timed out", "path": ["product"]}]},
        {"jsonrpc": "2.0", "id": 4, "error": {"code": -32000, "message": "Busy"}},
        {"timestamp": "2026-01-01", "status": 500, "error": "Internal Server Error", "path": "/a"},
        {"message": "API rate limit exceeded for this key"},
        '<?xml version="1.0"?><Error><Code>SlowDown</Code></Error>',
    ],
    Code.CUT_OFF: [
        '{"items": [{"name": "a"}, {"name": "b"}',
        '[{"name": "a"}, {"nam',
        '{"a": 1}\n{"a": 2}\n{"a": tr',
        '<?xml version="1.0"?><rss><channel><item>1</item>',
        '<html><body><ul><li><a href="/1">One</a></li><li><a hre',
        "<html><head><title>T</title></head><body><ul><li>name 1</li><li>name 2</li><li>nam",
    ],
}
RIGHT = [
    in_shop("Docs", "<h1>Establishing a secure connection</h1><p>Call connect() with tls=True.</p>"),
    in_shop("404 Not Found", "<h1>404 Not Found</h1>" + PROSE * 6),
    html("How to fix a 404 Not Found error", "<h1>How to fix a 404 Not Found error</h1><p>Check your links.</p>"),
    html("404 Not Found: a history", "<h1>404 Not Found: a history</h1><p>It began in 1992.</p>"),
    html("Why CAPTCHAs fail", "<h1>Why CAPTCHAs fail</h1><p>They ask you to verify you are human.</p>"),
    html("CAPTCHA", "<h1>CAPTCHA</h1><p>A test that tells people from programs.</p>"),
    html("Access Denied", '<h1>Access Denied</h1><span class="price">$12.99</span>'),
    in_shop("Access Denied | Teapot", "<h1>Access Denied</h1><p>A thriller by A. Writer, in paperback.</p>"),
    in_shop("404 Not Found", "<h1>404 Not Found</h1><p>A cotton shirt.</p><b>$20</b><button>Add to cart</button>"),
    in_shop("Issue 12", "<h1>500 Internal Server Error</h1><time>3 May</time><p>Saving a draft fails.</p>"),
    in_shop("Page not found - Search", f'<h1>Results for "page not found"</h1><ul>{CARDS}</ul>'),
    html("Contact", '<h1>Contact</h1><form><textarea></textarea><div class="g-recaptcha"></div></form>'),
    html("Mug", '<h1>Mug</h1><b>$9</b><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
    html("App", '<div id="root"></div><noscript>Enable JavaScript.</noscript><script src="/captcha.js"></script>'),
    html("Mug", "<h1>Mug</h1><p>Temporarily unavailable</p>"),
    html("Mug", "<h1>Mug</h1><b>$9</b><h2>Something went wrong</h2><p>Reviews did not load.</p>"),
    html("Mug", '<h1 hidden>Page not found</h1><h1>Mug</h1><b>$9</b><div hidden="">Access denied</div>'),
    html("Maintenance", "<h1>Maintenance</h1><p>Oil the chain each month.</p>"),
    html("Log", "<h1>Log</h1><table><tr><td>404 Not Found</td></tr></table>"),
    html("Posts", '<h2><a href="/1">Page not found</a></h2><h2><a href="/2">Too many requests</a></h2>'),
    html("Codes", "<ul><li>400 Bad Request</li><li>403 Forbidden</li><li>404 Not Found</li></ul>"),
    html("Search", "<h1>No results found</h1>"),
    html("Room 404", "<h1>404</h1><p>Sleeps two.</p>"),
    html("429", "<h1>429 Too Many Requests</h1><p>This status means that a client should try again later.</p>"),
    html("Blog", "<h1>Rate limit exceeded: what to do</h1><p>Back off.</p>"),
    html("Blog", "<h1>Checking your browser history</h1><p>A short post.</p>"),
    html("Job", "<h1>Maintenance</h1><p>Report to the administrator.</p><p>£30,000</p>"),
    html("Page Not Found", "<h1>Page Not Found</h1><p>A novel by A. Writer</p><p>£8.99</p>"),
    html("Join", '<h1>Join</h1><form><input name="email"><p>Please verify you are human</p></form>'),
    "<h1>404</h1>",
    "<b>503</b>",
    "<b>501.514</b>",
    "<h1>401 Maintenance</h1>",
    "OK",
    "<html><body><ul><li>One<li>Two</ul><p>The end",
    "<html><body><div><p>Careless</p>",
    "[1] A footnote",
    [],
    {},
    {"items": [], "total": 0, "error": None},
    {"id": 7, "error": "Disk full"},
    {"name": "nightly", "status": "failed", "message": "Tests failed"},
    {"level": "error", "message": "Internal Server Error"},
    {"errors": [{"message": "Disk full", "timestamp": "2026-01-01"}]},
    {"errors": [{"id": 1, "message": "Disk full", "host": "a"}]},
    {"title": "Build 12", "error": "Disk full"},
    {"code": 0, "message": "Done", "data": None},
    {"errors": 3},
    {"data": {"product": {"name": "Mug"}}, "errors": [{"message": "No reviews"}]},
    {"success": False, "message": "No results"},
    {"error": 0, "message": "ok"},
    [{"error": "Disk full"}],
    {"text": "an open { brace"},
    '<?xml version="1.0"?><log><error>Disk full</error></log>',
]


@pytest.mark.parametrize(
    ("code", "source"), [(code, source) for code in WRONG for source in WRONG[code]], ids=lambda value: str(value)[-40:]
)
def test_a_wrong_page_is_named_for_what_it_is(code, source):
    assert code_of(source) == code


@pytest.mark.parametrize("source", RIGHT, ids=range(len(RIGHT)))
def test_a_right_page_that_resembles_a_wrong_one_passes(source):
    assert code_of(source) is None


@pytest.mark.parametrize(
    ("asked", "landed", "code"),
    [
        ("/product/12", "/", Code.SOFT_404),
        ("/go-kart", "/en/index.html", Code.SOFT_404),
        ("/index.php?id=3", "/", Code.SOFT_404),
        ("/product/12", "/errors/404.html", Code.SOFT_404),
        ("/product/12", "/Error.aspx?aspxerrorpath=/product/12", Code.ERROR_PAGE),
        ("/product/12", "/account/login?next=/product/12", Code.LOGIN_PAGE),
        ("/product/12", "/product/12-mug", None),
        ("/product/12", "/?p=12", None),
        ("/television", "/tv", None),
        ("/product/12", "/#/product/12", None),
        ("/book/12", "/books/error", None),
        ("/item?id=404", "/404", None),
        ("/page/1/", "/", None),
        ("/index.html", "/de/", None),
        ("/set-language/en", "/", None),
        ("/login", "/users/sign_in", None),
    ],
)
def test_a_redirect_is_wrong_only_if_it_loses_the_page(asked, landed, code):
    verdict = judge(Page(f"http://shop.test{landed}", "<h1>Teapot</h1>"), Expected(url=f"http://shop.test{asked}"))
    assert (verdict and verdict.code) == code


def test_what_the_rule_expects_comes_first():
    denied = "<h1>Access denied</h1>"
    assert code_of(denied, required=("h1",)) is None
    assert code_of(denied, sufficient=("h1",)) is None
    assert code_of(denied, required=(".price",)) == Code.BLOCK_PAGE
    assert code_of("<h1>Mug</h1>", required=(".price",)) == Code.UNEXPECTED_PAGE
    assert code_of("<p class=none>", required=(".price",), sufficient=(".none",)) is None
    assert code_of({"error": "Disk full"}, required=("*",)) is code_of("", required=("*",)) is None
    assert code_of(WRONG[Code.CUT_OFF][-1], required=("li",)) == Code.CUT_OFF


ROWS = "".join(f'<li class="row"><a href="/{n}">name {n}</a></li>' for n in range(20))


@pytest.mark.parametrize(
    "whole",
    [
        html("List", f"<script>w('</body></html>' + x)</script><!-- </body> --><ul>{ROWS}</ul><p>End</p>"),
        f"<ul>{ROWS}</ul>",
        f"<!doctype html><title>List</title><div><ul>{ROWS.replace('</li>', '')}</ul></div>",
    ],
    ids=["end tags in a script", "no html tag", "omitted end tags"],
)
def test_html_with_no_length_is_cut_off_wherever_it_stops_among_its_rows(whole):
    assert not may_be_cut_off(whole)
    assert all(may_be_cut_off(whole[:end]) for end in range(whole.index("<li"), whole.index("</ul>")))


@pytest.mark.parametrize(
    "whole",
    ["<html><head><title>T</title><body><ul><li>a<li>b</ul>", "<html><body><p>a<p>b", "<h1>Mug</h1><p>$9", "a < b"],
)
def test_html_with_no_length_may_omit_its_end_tags(whole):
    assert not may_be_cut_off(whole)


def test_json_is_cut_off_wherever_it_stops():
    rng = random.Random(1)
    rows = [{"name": f"caf\u00e9 {n}", "price": rng.random() - 0.5, "new": rng.choice([False, None])} for n in range(5)]
    whole = json.dumps({"rows": rows}, indent=1)
    assert {code_of(whole[:end]) for end in range(1, len(whole))} == {Code.CUT_OFF}
