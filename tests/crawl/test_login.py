"""Logging in, and again when the login expires."""

import itertools
import threading

import pytest

from support import Reply, redirect

PASSWORD = 'p&ss "wörd" é+%41'
ENV = {"SHOP_USER": "marmot", "SHOP_PASSWORD": PASSWORD}
INPUTS = '<Input Name="user">{env:SHOP_USER}</Input><Input Name="password">{env:SHOP_PASSWORD}</Input>'
SEARCH = "<form action=/search><input name=q></form>"


class Shop:
    """Its sessions end when one of the pages in `expire_at` is first asked for."""

    def __init__(self, serve, products=3, expire_at=(), forbidden=(), max_logins=99, as_401=False):
        self.expire_at, self.forbidden, self.max_logins, self.as_401 = set(expire_at), forbidden, max_logins, as_401
        self.products = products
        self.sessions, self.tokens, self.posts = set(), {}, []
        self.numbers, self.lock = itertools.count(), threading.Lock()
        self.site = serve({"/signin": self.sign_in, "*": self.page})

    def sign_in(self, request):
        cookies = request.headers.get("Cookie", "")
        if request.method == "POST":
            self.posts.append(request)
            token = self.tokens.pop(next((c for c in cookies.split("; ") if c.startswith("visit=")), ""), None)
            expected = {"token": token, "user": "marmot", "password": PASSWORD}
            if request.form == expected and len(self.posts) <= self.max_logins:
                self.sessions.add(session := f"sid={next(self.numbers)}")
                return redirect("/", Set_Cookie=session)
        elif self.sessions & set(cookies.split("; ")):
            return redirect("/")
        visit = f"visit={next(self.numbers)}"
        self.tokens[visit] = f"t/{visit}"
        form = f"<input type=hidden name=token value='t/{visit}'><input name=user><input type=password name=password>"
        return Reply(f"<h1>Sign in</h1>{SEARCH}<form method=post>{form}</form>", headers={"Set-Cookie": visit})

    def page(self, request):
        with self.lock:
            if request.path in self.expire_at:
                self.expire_at.remove(request.path)
                self.sessions.clear()
            if not self.sessions & set(request.headers.get("Cookie", "").split("; ")):
                return Reply("", 401) if self.as_401 else redirect("/signin")
        if request.path in self.forbidden:
            return "<h1>Sign in</h1><form><input name=user><input type=password name=password></form>"
        if request.path == "/":
            return SEARCH + "".join(f"<li><a href=/p/{n}>x</a>" for n in range(self.products))
        return f"<h1>marmot's {request.path}</h1>"

    def rule(self, login="", form=""):
        return f"""<Wiccap Name="T" Url="{self.site.url}/">
          <Login Url="/signin" {login}><Form {form}>{INPUTS}</Form></Login>
          <Region Name="All"><Record Name="P" Css="li"><Item Name="title" Follow="a" Css="h1"/></Record></Region>
        </Wiccap>"""

    def titles(self):
        return [None if f"/p/{n}" in self.forbidden else f"marmot's /p/{n}" for n in range(self.products)]


def titles(run):
    return [record["title"] for record in run.tree["All"]]


def test_the_login_form_is_sent_with_its_token_cookie_and_referer(serve, crawl):
    shop = Shop(serve, expire_at=["/p/2"])
    run = crawl(shop.rule(), env=ENV)
    assert (run.code, titles(run)) == (0, shop.titles()), run.log
    assert shop.site.targets[:2] == ["/signin", "/signin"]
    assert [post.headers["Referer"] for post in shop.posts] == [f"{shop.site.url}/signin"] * 2
    assert shop.site.targets.count("/p/2") == 2


@pytest.mark.parametrize("as_401", [False, True])
def test_each_expiry_costs_one_login_however_many_requests_are_in_flight(serve, crawl, as_401):
    shop = Shop(serve, products=150, expire_at=["/p/5", "/p/120"], as_401=as_401)
    run = crawl(shop.rule('LoggedOut="input[type=password]"'), "-sCONCURRENT_REQUESTS_PER_DOMAIN=16", env=ENV)
    assert (run.code, titles(run)) == (0, shop.titles()), run.log
    assert len(shop.posts) == 3


def test_a_login_form_that_comes_back_fails_the_run(serve, crawl):
    shop = Shop(serve)
    run = crawl(shop.rule(), env=ENV | {"SHOP_PASSWORD": "wrong"})
    assert run.code == 1
    assert "line 2: The login failed. The login form came back" in run.log
    assert shop.site.targets == ["/signin", "/signin"]
    assert not (run.folder / "out.json").exists()


def test_a_second_login_that_fails_leaves_an_error_for_each_page_not_read(serve, crawl):
    shop = Shop(serve, products=60, expire_at=["/p/5"], max_logins=1)
    run = crawl(shop.rule(), env=ENV)
    assert (run.code, len(shop.posts), len(titles(run))) == (1, 2, 60), run.log
    assert titles(run).count(None) == len(run.errors) > 30
    assert all("The login failed" in error["reason"] for error in run.errors)


def test_pages_that_always_look_logged_out_are_errors_and_no_search_form_gets_the_password(serve, crawl):
    shop = Shop(serve, products=40, forbidden=[f"/p/{n}" for n in range(2, 40)])
    run = crawl(shop.rule(form='Css="form"'), env=ENV)
    assert (run.code, titles(run)) == (1, shop.titles()), run.log
    assert ["even after a new login" in error["reason"] for error in run.errors] == [True] * 38
    assert shop.site.targets.count("/signin") <= 2 + 3
    assert not [request for request in shop.site.seen if request.path == "/search"]


def test_the_http_cache_does_not_defeat_a_new_login(serve, crawl, tmp_path):
    shop = Shop(serve, expire_at=["/p/2"])
    run = crawl(shop.rule(), "-sHTTPCACHE_ENABLED=True", f"-sHTTPCACHE_DIR={tmp_path / 'cache'}", env=ENV)
    assert (run.code, titles(run), len(shop.posts)) == (0, shop.titles(), 2), run.log
    assert len(list(tmp_path.glob("cache/**/response_body"))) == 1  # robots.txt
