"""Session="Own", and cookies that outlive the process."""

import json
import shutil
import stat
import subprocess

import pytest

from support import QUICK, Crawl, Reply, command, start
from support.session_site import CLASSES, PUPILS, SCHOOLS, STAFF, SessionSite, classes, pages_of, pupils, staff
from wiccap_scrapy import RuleError, parse_rule

RETRIES = ("-s", "RETRY_ENABLED=True")


def once(site, path, nth, action):
    """Returns a hook that acts on the nth request for a path."""
    return lambda request: action() if request.path == path and site.site.targets.count(path) == nth else None


@pytest.mark.parametrize("starts_at_home", [True, False])
def test_each_record_gets_its_own_page(serve, crawl, starts_at_home):
    site = SessionSite(serve, starts_at_home)
    cache = ("-s", "HTTPCACHE_ENABLED=True")
    run = crawl(site.rule(), *cache)
    assert (run.code, pages_of(run.tree)) == (0, list(map(staff, SCHOOLS))), run.log
    assert site.site.targets == ["/", *(path for name in SCHOOLS for path in (f"/open/{name}", "/record", "/staff"))]
    cookies = {request.headers["Cookie"] for request in site.site.seen if request.path == "/staff"}
    assert len(cookies) == (1 if starts_at_home else 4)


@pytest.mark.parametrize("starts_at_home", [True, False])
def test_an_inner_session_does_not_spoil_the_outer_one(serve, crawl, starts_at_home):
    site = SessionSite(serve, starts_at_home)
    run = crawl(site.rule(f'{CLASSES}<Section Name="own">{STAFF}</Section>'))
    assert (run.code, pages_of(run.tree)) == (0, [classes(name) | {"own": staff(name)} for name in SCHOOLS]), run.log


def test_searches_are_paged_apart_and_a_lost_answer_skips_no_page(serve, crawl):
    site = SessionSite(serve)
    site.after = lambda request: (
        site.site.targets.count("/next") in (1, 6) and request.path == "/next" and Reply("", 503)
    )
    link = '<Link Type="Form" Session="Own"><Form><Input Name="q" Each="True"/></Form></Link>'
    search = f'<Region Name="All"><Record Name="Search"><Mapping>{link}</Mapping>{PUPILS}</Record></Region>'
    run = crawl(f'<Wiccap Name="T" Url="{site.site.url}/">{search}</Wiccap>', *RETRIES)
    assert (run.code, run.tree["All"]) == (0, list(map(pupils, SCHOOLS))), run.log
    assert "warning" not in run.log


def test_a_session_on_the_root_fetches_everything_in_order(serve, crawl):
    site = SessionSite(serve)
    record = '<Item Name="name" Follow="a" Css="b"/><Item Name="staff" Url="/staff" Css="p"/>'
    region = f'<Region Name="All"><Record Name="School" Css="li">{record}</Record></Region>'
    run = crawl(f'<Wiccap Name="T" Url="{site.site.url}/" Session="own">{region}</Wiccap>')
    assert run.tree["All"] == [{"name": f"{name} 1", **staff(name)} for name in SCHOOLS], run.log


def test_a_login_holds_and_its_expiry_costs_no_record(serve, crawl):
    site = SessionSite(serve, needs_login=True)
    site.before = once(site, "/staff", 2, site.sessions.clear)
    run = crawl(site.rule())
    assert (run.code, pages_of(run.tree)) == (0, list(map(staff, SCHOOLS))), run.log
    assert [request.method for request in site.site.seen].count("POST") == 2


def test_a_way_that_fails_the_second_time_is_an_error(serve, crawl):
    site = SessionSite(serve)
    site.before = once(site, "/open/b", 2, lambda: Reply("", 410))
    run = crawl(site.rule(f'{CLASSES}<Section Name="own">{STAFF}</Section>'))
    assert [page["own"]["staff"] for page in pages_of(run.tree)] == ["staff of a", None, "staff of c", "staff of d"]
    assert (run.code, "had to be fetched again, and failed: HTTP 410" in run.log) == (1, True)


@pytest.mark.slow
def test_a_rendered_link_keeps_cookies_and_storage_to_itself(serve, crawl, require):
    require(shutil.which("chromium"), "chromium")
    pages = {
        "/": "<script>localStorage.way = 'home'; document.cookie = 'user=1'</script><a href=/a>a</a><a href=/b>b</a>",
        "/show": "<p></p><script>document.querySelector('p').append(localStorage.way, ' ', document.cookie)</script>",
        "*": "<script>localStorage.way += location.pathname; document.cookie = location.pathname[1] + '=1'</script>",
    }
    rule = f"""<Wiccap Name="T" Url="{serve(pages).url}/" WaitFor="a"><Region Name="All">
      <Record Name="One" Follow="a" WaitFor="html" Session="Own"><Item Name="v" Url="/show" WaitFor="p" Css="p"/></Record>
    </Region></Wiccap>"""
    run = crawl(rule)
    assert [sorted(one["v"].replace(";", "").split()) for one in run.tree["All"]] == [
        [f"{name}=1", f"home/{name}", "user=1"] for name in "ab"
    ]


def test_a_recording_holds_each_answer_of_one_url(serve, tmp_path):
    site = SessionSite(serve)
    (tmp_path / "rule.xml").write_text(site.rule(STAFF + PUPILS))
    recorded = command("wiccap", "test", "rule.xml", "--record", "--max-pages", "0", *QUICK, cwd=tmp_path)
    assert recorded.returncode == 0, recorded.stderr
    [expected] = tmp_path.rglob("expected.json")
    assert pages_of(json.loads(expected.read_text())["T"]) == [staff(name) | pupils(name) for name in SCHOOLS]
    assert command("wiccap", "test", "rule.xml", cwd=tmp_path).returncode == 0


def killed_and_resumed(site, folder, rule, path, nth):
    """Kills the run when the site has acted on a request, and before its answer."""
    (folder / "rule.xml").write_text(rule)
    line = ("wiccap", "run", "rule.xml", *QUICK, "-s", "JOBDIR=job", "-a", "out=out.json")
    process = start(*line, cwd=folder, stderr=subprocess.DEVNULL)
    site.after = once(site, path, nth, lambda: process.kill() or (process.wait() and None))
    assert process.wait(60) != 0
    stored = list((folder / "job").glob("wdm.sqlite*"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in stored} == {0o600}
    assert b'"sid"' in b"".join(file.read_bytes() for file in stored)
    done = command(*line, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert not any(b'"sid"' in file.read_bytes() for file in (folder / "job").iterdir())
    return Crawl(0, done.stderr, folder).tree


@pytest.mark.parametrize(
    ("options", "path", "nth"),
    [({"starts_at_home": False}, "/staff", 1), ({}, "/next", 5), ({"needs_login": True}, "/staff", 2)],
)
def test_a_resumed_run_goes_on_inside_a_session(serve, tmp_path, options, path, nth):
    site = SessionSite(serve, **options)
    tree = killed_and_resumed(site, tmp_path, site.rule(STAFF + PUPILS), path, nth)
    assert pages_of(tree) == [staff(name) | pupils(name) for name in SCHOOLS]
    assert [request.method for request in site.site.seen].count("POST") == int(site.needs_login)


def test_a_resumed_run_has_the_crawls_cookies(serve, tmp_path):
    site = SessionSite(serve)
    rule = f'<Wiccap Name="T" Url="{site.site.url}/open/c">{STAFF}</Wiccap>'
    assert killed_and_resumed(site, tmp_path, rule, "/staff", 1) == staff("c")
    assert site.site.targets.count("/open/c") == 1


def test_only_the_open_sessions_have_jars(serve, crawl, tmp_path):
    (tmp_path / "counting.py").write_text(
        "from scrapy.downloadermiddlewares.cookies import CookiesMiddleware\n"
        "class Counting(CookiesMiddleware):\n"
        "    def process_request(self, request):\n"
        "        super().process_request(request)\n"
        "        request.headers['X-Jars'] = str(len(self.jars))\n"
    )
    site = SessionSite(serve)
    middlewares = {"scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None, "counting.Counting": 700}
    setting = f"DOWNLOADER_MIDDLEWARES={json.dumps(middlewares)}"
    assert crawl(site.rule(CLASSES), "-s", setting, env={"PYTHONPATH": str(tmp_path)}).code == 0
    assert max(int(request.headers["X-Jars"]) for request in site.site.seen) == 3


@pytest.mark.parametrize(
    ("attributes", "message"), [('Session="Own"', "Session belongs on"), ('Follow="a" Session="Mine"', "Own")]
)
def test_a_misplaced_session_is_refused(attributes, message):
    with pytest.raises(RuleError, match=message):
        parse_rule(f'<Wiccap Name="T" Url="http://shop.test/"><Item Name="v" Css="p" {attributes}/></Wiccap>')
