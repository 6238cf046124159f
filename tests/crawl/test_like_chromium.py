"""Generated forms and links give the requests that Chromium makes. WICCAP_CASES and WICCAP_SEED widen the search."""

import os
import random
import re
import shutil
from contextlib import suppress
from html import escape

import pytest
from playwright.sync_api import sync_playwright
from scrapy import Request

from support import Reply, redirect
from support.made_up_forms import ENCODINGS, form_page, links_page
from wiccap_scrapy.crawl.addresses import addressed
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.page.charsets import request_encoding
from wiccap_scrapy.page.forms import HtmlForm
from wiccap_scrapy.page.page import Page, PageError

CASES = int(os.environ.get("WICCAP_CASES", "24"))
SEED = int(os.environ.get("WICCAP_SEED", "1"))
PAGE = "/dir/page.html?from=1"
OPEN = """async url => {
    const frame = document.querySelector("iframe");
    await new Promise(loaded => { frame.onload = loaded; frame.src = url; });
}"""
SUBMIT = """async () => {
    const [frame, answer] = document.querySelectorAll("iframe"), page = frame.contentDocument;
    page.getElementById("f").setAttribute("target", "answer");
    await new Promise(loaded => { answer.onload = loaded; page.getElementById("go").click(); });
    await new Promise(loaded => { answer.onload = loaded; answer.src = "about:blank"; });
}"""
LINKS = """() => [...document.querySelector("iframe").contentDocument.links].map(link =>
    link.host && link.protocol.startsWith("http")
        ? [link.origin + link.pathname + link.search, link.hostname.replace(/[[\\]]|\\.+$/g, "")]
        : null)"""


@pytest.fixture(scope="module")
def tab(require):
    program = require(shutil.which("chromium"), "chromium")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", only_loopback]).new_page()


@pytest.fixture
def site(serve, tab):
    site = serve({"/": "<link rel=icon href=data:,><iframe></iframe><iframe name=answer></iframe>", "*": "Sent"})
    tab.goto(site.url)
    return site


def shown(rng, markup, site, tab):
    """Opens the markup in Chromium, in some encoding, and returns it as our page."""
    label = rng.choice(["utf-8"] * 5 + list(ENCODINGS))
    markup = markup.translate(dict.fromkeys(map(ord, ENCODINGS[label]), "語"))
    content_type = f"text/html; charset={label}"
    # Decoding is not on trial here, so what lies outside ASCII is written as a reference.
    body = markup.encode("ascii", "xmlcharrefreplace")
    site.pages[PAGE] = Reply(body, headers={"Content-Type": content_type, "Cache-Control": "no-store"})
    tab.evaluate(OPEN, PAGE)
    del site.pages[PAGE]
    site.seen.clear()
    return Page.from_bytes(site.url + PAGE, body, content_type)


def comparable(target, content_type, body):
    """Leaves out what no server tells apart: a multipart's boundary, an empty query, and the escaping of ~."""
    content_type, _, boundary = (content_type or "").partition("; boundary=")
    body = body.replace(boundary.encode(), b"BOUNDARY") if boundary else body.replace(b"%7E", b"~")
    return target.replace("%7E", "~").removesuffix("?"), content_type, body


def test_forms(site, tab):
    differences = []
    for number in range(CASES):
        rng = random.Random(f"{SEED} {number}")
        page = shown(rng, form_page(rng), site, tab)
        tab.evaluate(SUBMIT)
        (seen,) = site.seen
        theirs = comparable(seen.target, seen.headers["Content-Type"], seen.body)
        sent = HtmlForm(page, page.root.select_one("#f")).submit({}, page.root.select_one("#go"))
        url, _ = addressed(sent.url.partition("#")[0], sent.encoding)
        ours = comparable(url.removeprefix(site.url), sent.content_type, sent.body or b"")
        if ours != theirs:
            differences.append((page.encoding, page.source, ours, theirs))
    assert differences[:3] == []


def asked_for(page, reference):
    """The URL that is requested for a link, and the host that the boundary sees. None if the link is refused."""
    with suppress(PageError, ValueError):
        link = page.absolute(reference)
        if link.lower().startswith("http") and (host := host_of(link)):
            url, meta = addressed(link.partition("#")[0], request_encoding(page.encoding))
            return [re.sub("^(https?://)[^/]*@", r"\1", Request(url, meta=meta).url), host]
    return None


def test_links(site, tab):
    differences = []
    for number in range(CASES // 2):
        rng = random.Random(f"{SEED} {number}")
        page = shown(rng, links_page(rng, 100), site, tab)
        for anchor, theirs in zip(page.root.select("a"), tab.evaluate(LINKS), strict=True):
            if (ours := asked_for(page, anchor.attr("href"))) != theirs:
                differences.append((page.encoding, page.base_url, anchor.attr("href"), ours, theirs))
    assert differences[:3] == []


def test_a_crawl_sends_links_and_follows_redirects_as_chromium_does(serve, crawl):
    links = {
        "..\\img\\p.html": "/web/http://a.test/img/p.html",
        "s?a[]=é|{&#26085;}": "/web/http://a.test/x/s?a[]=%E9|{%26%2326085%3B}",
        "é [1]": "/web/http://a.test/x/%C3%A9%20[1]",
        "old": "/web/http://a.test/x/new",
    }
    markup = "<base href=/web/http://a.test/x/>" + "".join(f'<li><a href="{link}">x</a>' for link in links)
    page = Reply(markup.encode("cp1252"), headers={"Content-Type": "text/html; charset=latin1"})
    site = serve(
        {"/": page, "/web/http://a.test/x/old": redirect("new"), "*": lambda request: f"<h1>{escape(request.target)}"}
    )
    record = '<Record Name="R" Css="li"><Item Name="v" Follow="a" Css="h1"/></Record>'
    run = crawl(f'<Wiccap Name="T" Url="{site.url}/"><Region Name="All">{record}</Region></Wiccap>')
    assert [row["v"] for row in run.tree["All"]] == list(links.values()), run.log
