"""A secret reaches its own host intact, and nothing else."""

import json
import re
from html import escape
from urllib.parse import quote, quote_plus, unquote

import pytest
from w3lib.url import safe_url_string

from support import redirect
from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.fetch.spellings import any_spelling
from wiccap_scrapy.page.page import Page

KEY = 'zebra& "é"  <\'/\\+%41=quartz'
ENV = {"KEY": KEY}
HEADER = '<Header Name="X-Key">{env:KEY}</Header>'
INPUT = '<Input Name="key">{env:KEY}</Input>'


def item(name, link, kind="Static"):
    return f"""<Section Name="{name}" Optional="True"><Mapping><Link Type="{kind}">{link}</Link></Mapping>
      <Item Name="v" Css="h1"/></Section>"""


def form_item(name):
    return item(name, f'<Form Css="#{name}">{INPUT}</Form>', "Form")


def leaks(text):
    return re.findall(r".{0,60}(?:zebra|quartz|secret[0-9a-f]{20}).{0,20}", text)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        quote_plus,
        escape,
        repr,
        ascii,
        json.dumps,
        lambda text: json.dumps(text, ensure_ascii=False).replace("/", r"\/"),
        lambda text: repr(text.encode()),
        lambda text: quote(quote_plus(text)),
        lambda text: quote(text, encoding="latin-1").lower(),
        lambda text: safe_url_string(f"http://shop.test/?k={text}"),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: " ".join(text.split()),
    ],
)
def test_a_secret_is_known_however_it_is_escaped(spell):
    assert not leaks(re.sub(any_spelling(KEY), "", spell(KEY)))


def test_secrets_arrive_intact_and_are_written_nowhere_even_when_echoed(serve, crawl):
    def echo(request):
        return f"""<h1>{escape(KEY)}</h1><p>{escape(request.target)}</p><a href="/back?k={quote(quote(KEY))}">x</a>
          <script>var key = {json.dumps(KEY)}</script>"""

    forms = """<form id=post method=post action=/post><input name=key><input type=hidden name=h value="{env:KEY}">
      </form><form id=get action=/get><input name=key></form>
      <form id=multi method=post action=/multi enctype=multipart/form-data><input name=key></form>"""
    site = serve({"/": forms, "/gone": None, "/moved": lambda r: redirect(f"/to?k={quote(KEY)}"), "*": echo})
    rule = f"""<Wiccap Name="T" Url="{site.url}/">
      {form_item("post")}{form_item("get")}{form_item("multi")}
      {item("header", f"/header{HEADER}")}{item("json", '/json<Body>{"k": "{env:KEY}"}</Body>')}
      {item("gone", "/gone?k={env:KEY}")}{item("moved", "/moved")}
      <Record Name="Echo" Url="/path/{{env:KEY}}?k={{env:KEY}}">
        <Item Name="target" Css="p"/><Item Name="markup" Css="body" TagFilter="Off"/>
        <Item Name="link" Type="Link" Css="a"/><Item Name="number" Css="h1" As="Boolean"/>
        <Item Name="back" Follow="a" Css="h1"/>
      </Record></Wiccap>"""
    feeds = ("-O", "f.jsonl", "-O", "f.csv", "-O", "f.xml")
    run = crawl(rule, *feeds, "-L", "DEBUG", env=ENV, out="out.json,out.xml")
    seen = {request.path.split("/")[1]: request for request in site.seen}
    assert seen["post"].form == {"key": KEY, "h": "{env:KEY}"}
    assert seen["get"].query["key"] == seen["path"].query["k"] == unquote(seen["path"].path[6:]) == KEY
    assert f"\r\n\r\n{KEY}\r\n".encode() in seen["multi"].body
    assert seen["header"].headers["X-Key"].encode("latin-1").decode() == json.loads(seen["json"].body)["k"] == KEY
    assert seen["back"].query["k"] == quote(KEY)
    assert (run.tree["post"], run.tree["Echo"]["target"]) == ({"v": "***"}, "/path/***?k=***")
    assert "Crawled (200)" in run.log and "Dumping Scrapy stats" in run.log and "holds a secret" in run.log
    written = [path.read_text() for path in run.folder.iterdir() if path.is_file()]
    assert len(written) >= 6
    assert not leaks("\n".join([run.log, *written]))


def test_no_secret_reaches_another_allowed_host_unless_a_setting_names_it(serve, crawl):
    other = serve({"*": "<h1>Other</h1>"}, host="127.0.0.2")
    forms = "".join(
        f"<form id={name} method=post action={action}><input name=key></form>"
        for name, action in {"action": f"{other.url}/action", "p302": "/302", "p307": "/307"}.items()
    )
    site = serve(
        {
            "/": f"{forms}<a id=echo href='{other.url}/echo?k={quote(KEY)}'>x</a><a id=out href={other.url}/out>x</a>",
            "/302": redirect(f"{other.url}/302"),
            "/307": redirect(f"{other.url}/307", 307),
            "/pass": redirect(f"{other.url}/pass?k={quote(KEY)}"),
            "/hop": redirect(f"/302?k={quote(KEY)}"),
            "/page": f"<a href={other.url}/referred>x</a>",
        }
    )
    rule = f"""<Wiccap Name="T" Url="{site.url}/" Hosts="127.0.0.2">
      {form_item("action")}{form_item("p302")}{form_item("p307")}
      {item("h302", f"/302?k={{env:KEY}}{HEADER}")}{item("h307", f"/307{HEADER}")}
      {item("pass", "/pass")}{item("hop", "/hop")}
      {item("out", f'<Locator Type="ByPath" Css="#out"/>{HEADER}', "Dynamic")}
      <Item Name="echo" Follow="#echo" Css="h1"/>
      <Section Name="page" Url="/page?k={{env:KEY}}"><Item Name="v" Follow="a" Css="h1"/></Section></Wiccap>"""
    run = crawl(rule, env=ENV)
    assert sorted(other.targets) == ["/302", "/302", "/302", "/307", "/referred"], run.log
    assert not leaks("".join(f"{request.target}{request.headers}{request.body}" for request in other.seen))
    refused = [error["node"].split("/")[-1] for error in run.errors if "WDM_SECRET_HOSTS" in error["reason"]]
    assert (run.code, sorted(refused)) == (1, ["action", "echo", "out", "p307", "pass"])
    assert not leaks(run.log + json.dumps(run.tree))

    run = crawl(rule, "-sWDM_SECRET_HOSTS=127.0.0.2", env=ENV)
    assert run.code == 0, run.log
    assert [request.form["key"] for request in other.seen if request.method == "POST"] == [KEY, KEY]


def test_what_goes_to_the_journal_holds_no_secret():
    rule = """<Wiccap Name="T" Url="http://shop.test/?k={env:KEY}&amp;p={env:PIN}&amp;w={env:WORD}">
      <Item Name="pin" Css="b" As="Integer"/><Item Name="next" Follow="button" Css="h1"/></Wiccap>"""
    plan = compile_rule(parse_rule(rule))
    secrets = Secrets(plan, {**ENV, "PIN": "90417263", "WORD": "shop"}, ())
    source = f'<b>90417263</b><form method=post><input name=k value="{escape(KEY)}"><button></form>'
    outcome = step(plan, plan.first_task(), Page(secrets.reveal(plan.start).url, source))
    concealed = secrets.conceal(outcome)
    assert not re.search("zebra|quartz|90417263", repr(concealed))
    fetch = concealed.tasks[0].fetch
    assert secrets.refusal(secrets.carried_by(fetch), fetch.url) is None
    assert secrets.reveal(fetch)[:3] == outcome.tasks[0].fetch[:3]


@pytest.mark.parametrize(
    ("url", "message"),
    [("SITE/?k={env:WICCAP_UNSET}", "environment variable WICCAP_UNSET"), ("{env:KEY}/list", "Use a Param")],
)
def test_a_missing_or_misplaced_secret_is_bad_usage(serve, crawl, url, message):
    site = serve({})
    run = crawl(f'<Wiccap Name="T" Url="{url.replace("SITE", site.url)}"><Item Name="v" Css="h1"/></Wiccap>', env=ENV)
    assert (run.code, site.seen) == (2, [])
    assert message in run.log
