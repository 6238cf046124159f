"""The guards of the running wizard, against a hostile site and a second loopback server."""

import re
import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import sync_playwright

from support import Reply, redirect
from wiccap_scrapy.page.page import Page

SVG = Reply('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>fetch("/ran")</script></svg>', headers={"Content-Type": "image/svg+xml"})  # fmt: skip


def css(text):
    return Reply(text, headers={"Content-Type": "text/css"})


@pytest.mark.parametrize(
    "target", ["/", "/api/state", "/api/crawl", "/docs", "/t/x/static/main.js", "/v/x/1/page", "/t"]
)
def test_nothing_is_served_without_the_token(shared_wizard, target):
    for query in ("", "?token=", "?token=%C3%A9"):
        assert shared_wizard.request("GET", target + query, headers={"Cookie": shared_wizard.token}).status == 403


def test_host_and_origin_are_checked(shared_wizard):
    target = f"/api/state?token={shared_wizard.token}"
    answer = shared_wizard.request("GET", target, headers={"Origin": shared_wizard.origin})
    assert (answer.status, answer.headers["Referrer-Policy"]) == (200, "no-referrer")
    for headers in ({"Host": "shop.test"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1"}):
        assert shared_wizard.request("GET", target, headers=headers).status == 403
    for route in ("/docs", "/openapi.json"):
        assert shared_wizard.request("GET", f"{route}?token={shared_wizard.token}").status == 404


def test_the_view_key_gives_only_images_fonts_and_styles(shared_wizard, serve):
    site = serve({"/": '{"a": "<img src=x>"}', "/page.png": "<p>HTML", "/a.svg": SVG})
    view = shared_wizard.post("go", address=site.url)["page"]["view"]
    assert "&lt;img src=x&gt;" in shared_wizard.view().text
    assert shared_wizard.token not in view
    assert shared_wizard.request("GET", f"/api/state?token={view.split('/')[2]}").status == 403
    (local := shared_wizard.folder / "local.png").write_text("private")

    def asset(url):
        return shared_wizard.request("GET", f"{view.removesuffix('page')}asset?url={quote(url, safe='')}")

    assert "sandbox" in asset(f"{site.url}/a.svg").headers["Content-Security-Policy"]
    assert [asset(url).status for url in (f"{site.url}/a.svg", f"{site.url}/page.png", local.as_uri())] == [
        200,
        404,
        404,
    ]


def test_a_hostile_page_keeps_its_looks_but_runs_and_calls_nothing(shared_wizard, serve, require):
    other = serve({"*": SVG})
    away = other.url  # Scrapy takes a quicker refresh than this one for a redirect.
    source = f"""<!DOCTYPE html><meta http-equiv="refresh" content="200;url={away}"><link rel="prefetch" href="{away}">
    <link rel="stylesheet" href="css/a.css"><link rel="stylesheet" href="{away}/s.css"><script>fetch("/ran")</script>
    <style>p {{ background: u\\72l({away}/escaped), url({away}/plain) }}</style><body onload="fetch('/ran')">
    <template><b>t</b></template><h1 data-wdm="0" DATA-WDM="1">&lt;script&gt;</h1><p>p</p><img id="lazy" data-src="a.svg">
    <img src="{away}/i" onerror="fetch('/ran')"><img src="/hop"><img srcset="{away}/set 2x"><iframe src="{away}"></iframe>
    <object data="{away}"></object><embed src="{away}"><a href="{away}" ping="{away}" target="_top">link</a>
    <form action="{away}" method="post"><button>send</button></form><xmp></xmp><i>i</i>
    <svg><style>&lt;/style&gt;&lt;b data-wdm="0"&gt;</style><image href="{away}/svg"/></svg>"""
    styles = {
        "/css/a.css": css('@import "b.css";'),
        "/css/b.css": css("h1 { color: rgb(1, 2, 3); background: url(c.svg) }"),
    }
    site = serve({"/": source, "/a.svg": SVG, "/css/c.svg": SVG, "/hop": redirect(away), **styles})
    shown = shared_wizard.post("go", address=site.url)["page"]
    assert shown["error"] is None
    view = shared_wizard.origin + shown["view"]
    assert not re.search(r"<(script|meta|iframe|object|embed)|\son\w+=", shared_wizard.view().text)
    with sync_playwright() as playwright:
        program = require(shutil.which("chromium"), "chromium")
        page = playwright.chromium.launch(executable_path=program, args=["--no-sandbox"]).new_page()
        answered = []
        page.on("response", lambda response: answered.append(response.url))
        page.goto(view)
        page.click("a")
        page.click("button", no_wait_after=True)
        assert page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        assert page.evaluate("document.querySelector('#lazy').naturalWidth") == 7
        numbered = page.evaluate("[...document.querySelectorAll('[data-wdm]')].map(e => [+e.dataset.wdm, e.localName])")
        assert page.url.startswith(view)
    elements = Page(site.url, source).root.select("*")
    assert [elements[number].tag for number, tag in numbered if elements[number].tag != tag] == [
        "iframe",
        "object",
        "xmp",
    ]
    assert all(url.startswith(view.removesuffix("page")) for url in answered)
    assert "/css/c.svg" in site.targets
    assert "/ran" not in site.targets
    assert other.seen == []
