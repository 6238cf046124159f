"""What the wizard fetches, and what it refuses to."""

import shutil
from contextlib import closing

import pytest

from support import redirect
from wiccap_scrapy import load_rule, parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.trial import Trial
from wiccap_scrapy.wizard.pages import PageStore


@pytest.fixture
def store(tmp_path):
    (tmp_path / "work").mkdir()
    with closing(PageStore(tmp_path / "work", {"AUTOTHROTTLE_ENABLED": "False", "RETRY_ENABLED": "False"})) as store:
        yield store


def test_a_private_address_is_fetched_only_once_it_is_entered(store, serve):
    other = serve({"*": "other"})
    port = other.server.server_port
    site = serve({"/": "home", "/hop": redirect(other.url), "/robots.txt": "User-agent: *\nDisallow: /no"})
    [page] = store.fetch([store.enter(site.url)])
    store.configure(parse_rule(f'<Wiccap Name="T" Url="{site.url}" Hosts="localhost"><Item Name="a"/></Wiccap>'))
    urls = [other.url, f"{site.url}/hop", f"http://localhost:{port}/", f"http://LocalHost:{port}/"]
    for refused in store.fetch([Fetch(url) for url in urls]):
        assert "private address" in refused.reason
    for url in [*urls, f"http://2130706433:{port}/", f"http://[::ffff:127.0.0.1]:{port}/"]:
        assert isinstance(store.asset(page, url, "*/*"), NoPage)
    assert other.seen == []
    assert "robots.txt" in store.fetch([Fetch(f"{site.url}/no")])[0].reason
    assert store.fetch([store.enter(other.url)])[0].source == "other"
    assert store.fetch([Fetch(site.url)])[0] is page


def test_a_rendered_page_cannot_call_a_private_address(store, serve, require):
    require(shutil.which("chromium"), "chromium")
    other = serve({"*": "other"})
    script = f"fetch('{other.url}/f', {{mode: 'no-cors'}}).finally(() => fetch('/own')).finally(() => document.body.append(document.createElement('hr')))"
    site = serve({"/": f'<body><img src="{other.url}/i"><script>{script}</script>', "/own": "x"})
    [page] = store.fetch([store.enter(site.url)._replace(rendering=Rendering("hr"))])
    assert page.root.select("hr")
    assert "/own" in site.targets
    assert other.seen == []


def test_a_login_takes_effect_with_a_secret_that_was_typed(store, serve):
    form = '<form method="post" action="/in"><input name="p" type="password"></form>'
    site = serve(
        {
            "/": lambda request: "inside" if request.headers.get("Cookie") == "s=1" else form,
            "/in": lambda request: redirect("/", Set_Cookie=f"s={int(request.form['p'] == 'sesame')}"),
        }
    )
    start = store.enter(site.url + "/")
    login = '<Login Url="/"><Form><Input Name="p">{env:WIZARD_P}</Input></Form></Login>'
    store.configure(parse_rule(f'<Wiccap Name="T" Url="{site.url}/">{login}<Item Name="a"/></Wiccap>'))
    assert "WIZARD_P" in store.fetch([start])[0].reason
    store.set_secret("WIZARD_P", "sesame", site.url)
    assert store.fetch([start])[0].source == "inside"


def test_saved_pages_are_read_only_inside_their_site(store, tmp_path):
    site = store.folder / "site"
    site.mkdir()
    (site / "index.html").write_text("home")
    for path in (tmp_path / "outside.html", store.folder / "beside.html"):
        path.write_text("private")
    (site / "link.html").symlink_to(tmp_path / "outside.html")
    [page] = store.fetch([store.enter("site")])
    assert page.source == "home"
    for link in ("../beside.html", "../../outside.html", "%2e%2e/beside.html", "link.html", "a%00b"):
        assert isinstance(store.fetch([Fetch(page.absolute(link), referer=page.url)])[0], NoPage)
        assert isinstance(store.asset(page, page.absolute(link), "*/*"), NoPage)
    assert isinstance(store.fetch([Fetch(page.url, referer="http://shop.test/")])[0], NoPage)
    for address in ("../outside.html", (tmp_path / "outside.html").as_uri(), "site/link.html", "gone.html", ""):
        with pytest.raises(EditError):
            store.enter(address)
    store.configure(parse_rule(f'<Wiccap Name="T" Url="{tmp_path}/outside.html"><Item Name="a"/></Wiccap>'))
    assert isinstance(store.fetch([Fetch((tmp_path / "outside.html").as_uri())])[0], NoPage)
    store.configure(bundled := load_rule("bookshop"))
    assert store.fetch([compile_rule(bundled).start])[0].root.select("a")


@pytest.mark.parametrize("detects", [True, False])
def test_the_preview_detects_error_pages_as_the_crawl_would(serve, tmp_path, detects):
    site = serve({"/": "<h1>Access denied</h1>"})
    rule = parse_rule(f'<Wiccap Name="T" Url="{site.url}/"><Item Name="a" Css="h1"/></Wiccap>')
    with closing(PageStore(tmp_path, {"WDM_DETECT_ERROR_PAGES": str(detects)})) as store:
        [page] = store.fetch([store.enter(f"{site.url}/")])
        assert bool(Trial(rule, store, page).failures) == detects
