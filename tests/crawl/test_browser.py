"""Rendered links, in a real Chromium."""

import json
import shutil
import ssl
import subprocess
import time

import pytest

from support import Reply, folder_pages, redirect

JSON = {"Content-Type": "application/json"}
SCRIPT = {"Content-Type": "text/javascript"}
ROWS = '<Item Name="rows" Css="li" Multiple="True" Optional="True"/>'
LIST = """<ul id=list></ul>%s<script>
let n = 0, busy = false;
async function more() {
  if (busy) return;
  busy = true;
  const answer = await fetch(`/rows?n=${n}&${location.search.slice(1)}`);
  const rows = answer.ok ? await answer.json() : [];
  for (const row of rows) list.insertAdjacentHTML("beforeend", `<li style="height:900px">${row}</li>`);
  n += rows.length;
  busy = false;
}
%s; more()</script>"""


@pytest.fixture(autouse=True)
def chromium(require):
    require(shutil.which("chromium"), "chromium")


def section(name, url, inside="", attributes="", items=ROWS):
    link = f'<Link Type="Static" Render="True" {attributes}>{url}{inside}</Link>'
    return f'<Section Name="{name}" Optional="True"><Mapping>{link}</Mapping>{items}</Section>'


def rule(url, *children):
    return f'<Wiccap Name="T" Url="{url}">{"".join(children)}</Wiccap>'


def reasons(run):
    return {error["node"].split("/")[1]: error["reason"] for error in run.errors}


def warnings(run):
    return [line for line in run.log.splitlines() if line.startswith("warning: ")]


def rows(request):
    n = int(request.query["n"])
    if n == 2 and "broken" in request.query:
        return Reply("", 500)
    if n == 2 and "slow" in request.query:
        time.sleep(2.5)
    return Reply(json.dumps([n, n + 1] if n < 6 or "endless" in request.query else []), headers=JSON)


@pytest.mark.slow
def test_python_docs_search_gives_its_hits(serve, crawl, require):
    folder = require("/usr/share/doc/python3.11/html/search.html", "python3.11-doc").parent
    site = serve(folder_pages(folder))
    run = crawl(
        f"""<Wiccap Name="T" Url="{site.url}/search.html?q=namedtuple" WaitFor="p.search-summary:not(:empty)">
        <Item Name="count" Css="p.search-summary" Regex="found (\\d+)" As="Integer"/>
        <Region Name="hits"><Record Name="hit" Css="ul.search > li"><Item Name="url" Type="Link" Css="a"/></Record>
        </Region></Wiccap>"""
    )
    assert run.code == 0, run.log
    urls = [hit["url"] for hit in run.tree["hits"]]
    assert len(urls) == run.tree["count"] > 10
    assert f"{site.url}/library/collections.html#collections.namedtuple" in urls


@pytest.mark.slow
def test_actions_load_whole_lists_or_say_why_not(serve, crawl):
    press = "b.onclick = async () => { b.disabled = true; await more(); b.disabled = n == 6 && !location.search }"
    site = serve(
        {
            "/": "",
            "/rows": rows,
            "/swap": f"<ul id=u>{'<li>'.join('abcdef')}</ul><button id=s onclick='u.innerText = 1'>More</button>",
            "/button": LIST % ("<button id=b>More</button>", press),
            "/scroll": LIST % ("", "onscroll = () => scrollY + innerHeight > list.offsetHeight - 9 && more()"),
            "/box": LIST % ("<style>ul{height:200px;overflow:auto}</style>", "list.onscroll = more"),
        }
    )
    more = '<LoadMore Css="#b"/>'
    run = crawl(
        rule(
            site.url,
            section("slow", "/button?slow", more),
            section("all", "/button", more),
            section("click", "/button", '<Click Css="#b"/>'),
            section("bounded", "/button?endless", '<LoadMore Css="#b" MaxTimes="1"/>'),
            section("scroll", "/scroll", "<Scroll/>"),
            section("box", "/box", '<Scroll Css="ul"/>'),
            section("endless", "/scroll?endless", "<Scroll/>"),
            section("broken", "/button?broken", more),
            section("swap", "/swap", '<LoadMore Css="#s"/>'),
            section("typo", "/button", '<LoadMore Css="#c"/>'),
        ),
        *("-s", "WDM_BROWSER_MAX_TIMES=2", "-s", "WDM_BROWSER_PAGES=3", "-L", "INFO"),
    )
    counts = {"slow": 6, "all": 6, "click": 4, "bounded": 4, "scroll": 6, "box": 6, "typo": 2}
    assert {name: run.tree[name]["rows"] for name in counts} == {k: list("012345"[:n]) for k, n in counts.items()}
    errors = reasons(run)
    assert (run.code, set(errors)) == (1, {"endless", "broken", "swap"})
    assert "after 2 times" in errors["endless"] and "HTTP 500" in errors["broken"]
    assert "LoadMore '#s' removed text" in errors["swap"] and run.tree["swap"]["_errors"]
    (warning,) = warnings(run)
    assert warning.startswith("warning: T/typo ") and "LoadMore '#c' found no button" in warning
    assert "'playwright/context_count/max_concurrent': 3" in run.log


@pytest.mark.slow
def test_forms_data_and_failures(serve, crawl):
    write = "<body><script>document.write('<li>' + %s)</script>".__mod__
    latin = {"Content-Type": "text/html; charset=windows-1252"}
    site = serve(
        {
            "/": "<form method=post action=/find><input name=q></form>",
            "/find": lambda request: write(json.dumps(f"{request.method} {request.form['q']}")),
            "/json": Reply('{"a": "<b> & c"}', headers=JSON),
            "/to-json": "<script>location = '/json'</script>",
            "/to-gone": "<script>location = '/gone'</script>",
            "/hash": write("location.hash"),
            "/latin": Reply(write("'é' + '\\u4e2d'").encode("cp1252"), headers=latin),
        }
    )
    value = '<Item Name="a" Json="a"/>'
    form = '<Link Type="Form" Render="True"><Form><Input Name="q">thé</Input></Form></Link>'
    run = crawl(
        rule(
            site.url,
            f'<Section Name="form"><Mapping>{form}</Mapping>{ROWS}</Section>',
            *(section(name, f"/{name}", items=value) for name in ("json", "to-json")),
            *(section(name, f"/{name}") for name in ("gone", "to-gone", "latin")),
            section("hash", "/hash#route"),
            section("wait", "/hash", attributes='WaitFor="#never"'),
            section("click", "/hash", '<Click Css="#nowhere"/>'),
        ),
        *("-s", "WDM_BROWSER_TIMEOUT=4"),
    )
    tree, errors = run.tree, reasons(run)
    assert [tree[name]["rows"] for name in ("form", "hash", "latin")] == [["POST thé"], ["#route"], ["é中"]], run.log
    assert tree["json"]["a"] == tree["to-json"]["a"] == "<b> & c"
    assert errors.pop("gone") == errors.pop("to-gone") == "HTTP 404 Not Found"
    assert "WaitFor '#never' matched nothing" in errors.pop("wait")
    assert "Click '#nowhere' found nothing" in errors.pop("click")
    assert (run.code, errors) == (1, {})
    assert site.targets.count("/find") == 1


@pytest.mark.slow
def test_plain_and_rendered_links_share_one_login_on_an_intranet_host(serve, crawl, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import socket\nsocket.gethostbyname = lambda name: '127.0.0.1'\n")
    launch = json.dumps({"args": ["--host-resolver-rules=MAP * 127.0.0.1"]})

    def echo(request):
        return "".join(f"<li>{cookie}" for cookie in sorted(request.headers.get("Cookie", "").split("; ")))

    def login(request):
        if request.method == "GET":
            form = "<form method=post><input type=password name=p></form>"
            return Reply(f"<script>document.write('{form}')</script>", headers={"Set-Cookie": "old=1"})
        script = "<script>document.cookie = 'script=2'; localStorage.token = 't'</script>"
        return Reply(script, headers={"Set-Cookie": f"id={len(request.form['p'])}; HttpOnly"})

    app = """<body><script>fetch('/echo').then(r => r.text()).then(text => {
        document.cookie = 'old=; max-age=0';
        document.body.innerHTML = `${text}<li>${localStorage.token} ${document.cookie.includes('id=')}` })</script>"""
    start = Reply("", headers={"Set-Cookie": "plain=3"})
    site = serve({"/login": login, "/": start, "/app": app, "/echo": echo})
    run = crawl(
        rule(
            site.url.replace("127.0.0.1", "wiki"),
            '<Login Url="/login" Render="True"><Form><Input Name="p">{env:PASSWORD}</Input></Form></Login>',
            section("app", "/app", items=f'{ROWS}<Section Name="plain" Url="/echo">{ROWS}</Section>'),
        ),
        *("-s", f"PLAYWRIGHT_LAUNCH_OPTIONS={launch}"),
        env={"PASSWORD": "opensesame", "PYTHONPATH": str(tmp_path), "no_proxy": "*"},
    )
    assert run.code == 0, run.log
    assert run.tree["app"]["rows"] == ["id=10", "old=1", "plain=3", "script=2", "t false"]
    assert run.tree["app"]["plain"]["rows"] == ["id=10", "plain=3", "script=2"]


def test_the_browser_stays_on_allowed_hosts(serve, crawl):
    other = serve({"/lib.js": Reply("document.write('<li>cdn')", headers=SCRIPT), "*": "<li>other"}, "127.0.0.2")
    away = f"{other.url}/away"
    leaving = {
        "redirect": redirect(away),
        "script": f"<script>location = '{away}'</script>",
        "hop": "<script>location = '/redirect'</script>",
        "meta": f"<meta http-equiv=refresh content='0;url={away}'>",
        "post": f"<form id=f method=post action='{away}'></form><script>f.submit()</script>",
    }
    staying = {
        "frames": f"<li>own</li><iframe src='{away}'></iframe><iframe src=/redirect></iframe>",
        "popups": f"<li>own</li><script>open('{away}'); open('/redirect?popup', '', 'noopener')</script>",
        "cdn": f"<body><script src='{other.url}/lib.js'></script><script src=/moved.js></script>",
        "echo": lambda request: f"<li>own</li><img src='{other.url}/pixel?{request.headers['X-Key']}'>",
    }
    pages = {f"/{name}": page for name, page in (leaving | staying).items()}
    site = serve({"/": "", "/moved.js": redirect(f"{other.url}/lib.js"), **pages})
    headers = '<Header Name="X-Key">{env:KEY}</Header><Header Name="X-Own">1</Header>'
    run = crawl(rule(site.url, *(section(path[1:], path, headers) for path in pages)), env={"KEY": "opensesame"})
    errors = reasons(run)
    assert set(errors) == set(leaving), run.log
    assert all("127.0.0.2 is not an allowed host" in reason for reason in errors.values()), errors
    assert [run.tree[name]["rows"] for name in staying] == [["own"], ["own"], ["cdn", "cdn"], ["own"]]
    assert "/redirect?popup" in site.targets
    assert {request.target for request in other.seen} == {"/lib.js"}
    assert not any(name in request.headers for request in other.seen for name in ("X-Key", "X-Own"))
    assert next(request for request in site.seen if request.path == "/cdn").headers["X-Key"] == "opensesame"


@pytest.mark.slow
@pytest.mark.parametrize(("verify", "found"), [(True, ["own"]), (False, ["own", "script"])])
def test_the_browser_checks_certificates_as_scrapy_does(serve, crawl, tmp_path, require, verify, found):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    openssl = require(shutil.which("openssl"), "openssl")
    subprocess.run([openssl, *request.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    secure = serve({"/a.js": Reply("document.write('<li>script')", headers=SCRIPT)})
    secure.server.socket = context.wrap_socket(secure.server.socket, server_side=True)
    site = serve({"/": f"<li>own</li><script src='{secure.url.replace('http', 'https')}/a.js'></script>"})
    run = crawl(
        f'<Wiccap Name="T" Url="{site.url}" Render="True">{ROWS}</Wiccap>', f"-sDOWNLOAD_VERIFY_CERTIFICATES={verify}"
    )
    assert run.tree["rows"] == found
    assert ["A request of the page failed" in line for line in warnings(run)] == [True] * verify


@pytest.mark.slow
def test_a_start_page_that_loses_rows_keeps_the_rest_and_one_still_loading_warns(serve, crawl):
    swap = f"<ul id=u><li>{'<li>'.join('abcdef')}</ul><button id=s onclick='u.innerHTML = `<li>z`'>More</button>"
    site = serve({"/": swap, "/late": "<script>fetch('/slow')</script>", "/slow": lambda request: time.sleep(9) or ""})
    link = f'<Mapping><Link Type="Static">{site.url}/<LoadMore Css="#s"/></Link></Mapping>'
    run = crawl(f'<Wiccap Name="T">{link}{ROWS}{section("late", "/late")}</Wiccap>')
    assert (run.code, run.tree["rows"], [error["node"] for error in run.errors]) == (1, ["z"], ["T"]), run.log
    (warning,) = warnings(run)
    assert warning.startswith("warning: T/late ") and "still loading" in warning
