"""Logins that give a token or take two pages, and the Headers of a whole rule."""

import shutil
import sqlite3
import zlib
from base64 import b64encode
from contextlib import closing

import pytest

from support import QUICK, Reply, command, redirect, start
from support.token_api import BODY, ENV, MARK, PASSWORD, TokenApi, json_reply
from wiccap_scrapy import RuleError, dump_rule, parse_rule
from wiccap_scrapy.engine.compiler import compile_rule


def files_with_a_token(folder):
    return [path for path in folder.rglob("*") if path.is_file() and MARK.encode() in path.read_bytes()]


def drift_samples(folder):
    with closing(sqlite3.connect(next(folder.rglob("profile.sqlite")))) as profile:
        return b"".join(zlib.decompress(source) for (source,) in profile.execute("SELECT source FROM pages")).decode()


def test_a_token_is_renewed_once_for_each_expiry_and_is_written_nowhere(serve, crawl, tmp_path):
    api = TokenApi(serve, products=40, uses=9)
    stores = ("-s", "HTTPCACHE_ENABLED=True", "-s", "WDM_RESULT_FILE=result.json", "-O", "items.jsonl")
    run = crawl(api.rule(), "-L", "DEBUG", *stores, env=ENV)
    assert (run.code, run.tree["All"]) == (0, api.records())
    assert len(api.uses_left) == 5  # For 41 pages
    assert {seen.path for seen in api.site.seen if "Authorization" not in seen.headers} == {"/robots.txt", "/token"}
    assert MARK not in run.log + drift_samples(tmp_path)
    assert "/p/0 for ***" in drift_samples(tmp_path)
    assert files_with_a_token(tmp_path) == []


def test_a_killed_run_stores_no_token_and_resumes_with_a_new_one(serve, crawl, tmp_path, monkeypatch):
    api = TokenApi(serve)
    monkeypatch.setenv("API_PASSWORD", PASSWORD)
    (tmp_path / "rule.xml").write_text(api.rule())
    settings = ("-s", "JOBDIR=job", "-s", "CONCURRENT_REQUESTS=1")
    api.after = lambda request: first.kill() if request.path == "/p/8" else None
    first = start("wiccap", "run", "rule.xml", *QUICK, *settings, cwd=tmp_path)
    first.wait(60)
    assert files_with_a_token(tmp_path) == []
    api.after, api.uses_left = lambda request: None, dict.fromkeys(api.uses_left, 0)
    run = crawl(api.rule(), *settings)
    assert (run.code, run.tree["All"]) == (0, api.records())
    assert (api.site.targets.count("/"), len(api.uses_left)) == (1, 2)


def test_a_recording_has_no_token_and_replays(serve, tmp_path):
    (tmp_path / "rule.xml").write_text(TokenApi(serve, products=3, uses=2).rule())
    recorded = command("wiccap", "test", "rule.xml", "--record", *QUICK, cwd=tmp_path, env=ENV)
    assert recorded.returncode == 0, recorded.stderr
    assert files_with_a_token(tmp_path) == []
    replayed = command("wiccap", "test", "rule.xml", cwd=tmp_path)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_pages_that_no_token_opens_do_not_cause_a_loop(serve, crawl):
    api = TokenApi(serve, forbidden=[f"/p/{number}" for number in range(12)])
    run = crawl(api.rule(), env=ENV)
    assert (run.code, len(run.errors), len(api.uses_left)) == (1, 12, 4)


@pytest.mark.parametrize(
    ("password", "token", "message"),
    [("mistaken", "access_token", "HTTP 401 Unauthorized. Check the user"), (PASSWORD, "ok", "There is no token")],
)
def test_a_failed_login_says_why_and_is_not_repeated(serve, crawl, password, token, message):
    api = TokenApi(serve)
    run = crawl(api.rule(token), env={"API_PASSWORD": password})
    assert (run.code, api.site.targets) == (1, ["/token"])
    assert message in run.log


def test_a_token_is_got_with_basic_authentication_and_a_form_body(serve, crawl):
    site = serve({"/token": json_reply({"t": "abcd1234"}), "/?key=abcd1234": "<h1>Orders</h1>"})
    rule = f"""<Wiccap Name="T" Url="{site.url}/?key={{token}}"><Login Url="/token">
        <Header Name="Authorization">Basic ops:{{env:API_PASSWORD}}</Header>
        <Body>secret={{env:API_PASSWORD}}</Body><Token Json="t"/></Login>
        <Header Name="Content-Type">application/x-www-form-urlencoded</Header><Item Name="v" Css="h1"/></Wiccap>"""
    assert crawl(rule, env=ENV).tree == {"v": "Orders"}
    login, page = site.seen[-2:]
    assert login.headers["Authorization"] == "Basic " + b64encode(f"ops:{PASSWORD}".encode()).decode()
    assert (login.form, page.headers["Authorization"]) == ({"secret": PASSWORD}, None)


def echo_headers(request):
    names = ("X-Client", "X-Key", "Cookie", "User-Agent")
    return Reply(
        " ".join(request.headers.get(name, "-")[:5] for name in names), 200, {"Access-Control-Allow-Origin": "*"}
    )


HEADERS = """<Header Name="X-Client">rule</Header><Header Name="X-Key">key={env:API_PASSWORD}</Header>
    <Header Name="Cookie">a=1</Header><Header Name="User-Agent">agent</Header>"""


def test_the_rules_headers_yield_to_a_links_and_keep_secrets_from_further_hosts(serve, crawl):
    further = serve({"/": echo_headers, "/back": lambda _: redirect(f"{site.url}/echo")}, "127.0.0.2")
    away = {"/away": redirect(further.url), "/round": redirect(f"{further.url}/back")}
    site = serve({"/": "<p>Start</p>", "/echo": echo_headers, **away})
    items = "".join(f'<Item Name="{name}" Url="/{name}"/>' for name in ("echo", "away", "round"))
    own = '<Link Type="Static">/echo<Header Name="x-client">link</Header></Link>'
    rule = f"""<Wiccap Name="T" Url="{site.url}/" Hosts="127.0.0.2">{HEADERS}{items}
        <Item Name="own"><Mapping>{own}</Mapping></Item></Wiccap>"""
    everything = "rule key=p a=1 agent"
    expected = {"echo": everything, "away": "rule - - agent", "round": everything, "own": "link key=p a=1 agent"}
    assert crawl(rule, env=ENV).tree == expected


@pytest.mark.slow
def test_a_rendered_pages_requests_get_the_rules_headers_on_its_own_host_alone(serve, crawl, require):
    require(shutil.which("chromium"), "chromium")
    other = serve({"/": echo_headers}, "127.0.0.2")
    script = f"""<script>Promise.all(["/echo", "/away", "{other.url}"].map(url => fetch(url).then(r => r.text())))
        .then(texts => document.body.innerHTML = texts.map(text => `<p>${{text}}</p>`).join(""))</script>"""
    site = serve({"/": f"<h1>Wait</h1>{script}", "/echo": echo_headers, "/away": redirect(other.url)})
    rule = f"""<Wiccap Name="T" Url="{site.url}/" WaitFor="p">{HEADERS}
        <Item Name="v" Multiple="True" Css="p"/></Wiccap>"""
    run = crawl(rule, env={"API_PASSWORD": "plain-key"})
    assert run.tree == {"v": ["rule key=p a=1 agent", "- - - agent", "- - - agent"]}, run.log


@pytest.mark.parametrize(
    ("user", "render"),
    [("marmot", False), ("nobody", False), pytest.param("marmot", True, marks=pytest.mark.slow)],
)
def test_a_login_over_two_pages_carries_its_hidden_fields(serve, crawl, require, user, render):
    if render:
        require(shutil.which("chromium"), "chromium")
    sessions = []
    first = "<form method=post action=/name><input type=hidden name=flow value=1><input name=email></form>"
    second = """<form method=post action=/password><input type=hidden name=flow value=2>
        <input type=hidden name=email value=marmot><input type=password name=password></form>"""

    def password(request):
        assert request.form == {"flow": "2", "email": "marmot", "password": PASSWORD}
        sessions.append(f"sid={len(sessions)}")
        return redirect("/", Set_Cookie=sessions[-1])

    def page(request):
        if request.headers.get("Cookie") not in sessions or (request.path == "/later" and len(sessions) == 1):
            return redirect("/in")
        return f"<h1>marmot's {request.path}</h1><form action=/newsletter><input name=email></form>"

    def name(request):
        return second if request.form == {"flow": "1", "email": "marmot"} else first

    site = serve({"/in": first, "/name": name, "/password": password, "*": page})
    rule = f"""<Wiccap Name="T" Url="{site.url}/"><Login Url="/in" Render="{render}">
        <Form><Input Name="email">{{env:API_USER}}</Input></Form>
        <Form><Input Name="password">{{env:API_PASSWORD}}</Input></Form>
        </Login><Item Name="v" Url="/later" Css="h1"/></Wiccap>"""
    run = crawl(rule, env={**ENV, "API_USER": user})
    if user == "marmot":
        assert (run.code, run.tree, len(sessions)) == (0, {"v": "marmot's /later"}, 2), run.log
    else:
        assert (run.code, site.targets) == (1, ["/in", "/name"])
        assert "Form 2 is not on" in run.log


def rule_with(content):
    return parse_rule(f'<Wiccap Name="T" Url="http://a.test/">{content}<Item Name="v"/></Wiccap>')


def test_a_param_named_token_stays_a_param():
    plan = compile_rule(rule_with('<Param Name="token" Default="mine"/><Header Name="X">{token}</Header>'))
    assert (plan.headers, plan.secrets) == ((("X", "mine"),), {})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<Param Name="token"/><Login><Token Json="t"/></Login>', "Give the Param another name"),
        ('<Login><Body>{token}</Body><Token Json="t"/></Login>', "{token} is not a Param"),
        ("<Login><Token/></Login>", "needs a locator"),
        ("<Login><Form/><Body/></Login>", "or one <Body>"),
        ('<Login Render="True"><Body/></Login>', "needs no browser"),
        ('<Header Name="a b">c</Header>', "needs a name like"),
    ],
)
def test_misuse_is_explained(content, message):
    with pytest.raises(RuleError) as raised:
        compile_rule(rule_with(content))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "login",
    [
        f'<Header Name="A">b</Header>{BODY}<Token Json="t"/>',
        '<Form/><Form Css="#b"/><Token><Locator Type="ByRegex" Regex="a.*"/><Locator Type="ByJson" Json="t"/></Token>',
    ],
)
def test_the_writer_keeps_logins_and_headers(login):
    rule = rule_with(f'<Login>{login}</Login><Header Name="X">{{token}}</Header>')
    assert rule.headers and rule.login.token
    assert parse_rule(dump_rule(rule)) == rule
