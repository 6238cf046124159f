"""Lists that scripts turn, web components, and renderings that fail, in a real Chromium."""

import json
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from support import Reply

pytestmark = pytest.mark.slow

ROWS = [f"row {n}" for n in range(5)]
SHOW = """const has = word => location.search.includes(word);
const show = page => list.innerHTML = [0, 1, 2, 3, 4].slice(2 * page - 2, 2 * page)
  .map(n => `<li><a href="${location.hash ? "#!" : ""}/item/${n}">row ${n}</a>`).join("");"""
BUTTON = f"""<p>5 results</p><ul id=list></ul><i id=at></i><button id=b>Next</button><script>{SHOW}
let page = 1; show(1);
b.onclick = async () => {{
  if (page == 3) return;
  at.textContent = ++page;
  if (has("slow")) list.innerHTML = "<li><a>Loading…</a>", await new Promise(go => setTimeout(go, 2000));
  if (has("flaky") && !(await fetch(`/flaky?${{page}}`)).ok) return;
  show(page);
  if (page == 3 && has("gone")) b.remove(); else b.disabled = page == 3 && !has("inert");
}}</script>"""
ROUTED = f"""<ul id=list></ul><nav id=nav></nav><script>{SHOW}
const n = +location.hash.match(/\\d+/)[0];
if (location.hash.includes("item")) list.outerHTML = `<h1>item ${{n}}</h1>`;
else show(n), nav.innerHTML = n < 3 ? `<a href="${{location.hash.replace(n, n + 1)}}">Next</a>` : ""</script>"""
COMPONENTS = """<x-list><b slot=title>Teas</b></x-list><script>
const define = (name, markup) => customElements.define(name, class extends HTMLElement {
  connectedCallback() { this.attachShadow({mode: "open"}).innerHTML = markup }
});
define("x-row", "<style>s { display: none }</style><li><a>row <slot></slot></a></li>");
define("x-list", "<h1><slot name=title>None</slot></h1>" + [0, 1, 2, 3, 4].map(n => `<x-row>${n}</x-row>`).join(""))
</script>"""
CLICK = '<Next><Click Css="#b"/></Next>'
NAME = '<Item Name="name" Css="a"/>'
TITLE = f'{NAME}<Item Name="title" Follow="a" Css="h1"/>'


@pytest.fixture(autouse=True)
def chromium(require):
    require(shutil.which("chromium"), "chromium")


def region(name, url, attributes="", inside=CLICK, items=NAME):
    record = f'<Record Name="row" Css="li">{items}</Record>'
    return f'<Region Name="{name}" Url="{url}" Render="True" {attributes}>{inside}{record}</Region>'


def column(run, name, item="name"):
    return [row[item] for row in run.tree[name] if item in row]


def failing_once(target):
    calls = count()
    return lambda request: Reply("", 503) if request.target == target and not next(calls) else "ok"


def test_a_button_in_next_gives_every_page(serve, crawl):
    items = {f"/item/{n}": f"<h1>item {n}</h1>" for n in range(5)}
    site = serve({"/": "<p>5 results</p>", "/list": BUTTON, "/flaky": failing_once("/flaky?3"), **items})
    load_more = '<Mapping><Link Type="Static">/list<LoadMore Css="#b"/></Link></Mapping>'
    regions = [
        region("disabled", "/list", items=TITLE),
        region("gone", "/list?gone-slow"),
        region("flaky", "/list?flaky"),
        region("counted", "/list?inert", 'Total="count"'),
        region("inert", "/list?inert-too"),
        region("two", "/list?two", 'MaxPages="2"'),
        f'<Region Name="more">{load_more}<Record Name="row" Css="li">{NAME}</Record></Region>',
    ]
    run = crawl(f'<Wiccap Name="T" Url="{site.url}"><Item Name="count" Css="p"/>{"".join(regions)}</Wiccap>')
    whole = ["disabled", "gone", "flaky", "counted", "inert"]
    assert {name: column(run, name) for name in whole} == dict.fromkeys(whole, ROWS), run.log
    assert column(run, "disabled", "title") == [f"item {n}" for n in range(5)]
    assert column(run, "two") == ROWS[:4]
    assert site.targets.count("/list?gone-slow") == 1
    (error,) = run.errors
    assert error["node"] == "T/more" and '<Next><Click Css="#b"/></Next>' in error["reason"]
    (warning,) = [line for line in run.log.splitlines() if line.startswith("warning: ")]
    assert warning.startswith("warning: T/inert ") and "no new rows after page 3" in warning


def test_hash_routes_and_shadow_roots_are_read(serve, crawl):
    site = serve({"/": "<h1>Home</h1>", "/app": ROUTED, "/parts": COMPONENTS})
    regions = [
        region("path", "/app#/page/1", 'Next="nav a"', "", TITLE),
        region("query", "/app#page=1", 'Next="nav a"', ""),
        region("parts", "/parts", 'WaitFor="x-list li"', ""),
        '<Item Name="heading" Url="/parts" Render="True" Css="x-list > h1"/>',
    ]
    run = crawl(f'<Wiccap Name="T" Url="{site.url}">{"".join(regions)}</Wiccap>')
    assert run.code == 0 and "warning" not in run.log, run.log
    assert [column(run, name) for name in ("path", "query", "parts")] == [ROWS] * 3
    assert (column(run, "path", "title"), run.tree["heading"]) == ([f"item {n}" for n in range(5)], "Teas")


def test_a_killed_browser_is_restarted_and_a_failed_request_is_tried_again(serve, crawl, tmp_path):
    launcher, launches = tmp_path / "chromium", tmp_path / "launches"
    launcher.write_text(f'#!/bin/sh\necho $$ >> "{launches}"\nexec chromium "$@"\n')
    launcher.chmod(0o755)
    calls = count()

    def rows(_request):
        call = next(calls)
        if call == 0:
            os.kill(int(Path(launches).read_text()), signal.SIGKILL)
        return Reply(json.dumps(ROWS), 503 if call == 1 else 200)

    script = "fetch('/rows').then(r => r.ok ? r.json() : []).then(rows => list.innerHTML = rows.map(row => `<li><a>${row}</a>`).join(''))"
    site = serve({"/": "<h1>Home</h1>", "/list": f"<ul id=list></ul><script>{script}</script>", "/rows": rows})
    rule = f'<Wiccap Name="T" Url="{site.url}">{region("all", "/list", inside="")}</Wiccap>'
    run = crawl(rule, "-s", f"WDM_CHROMIUM={launcher}", "-s", "RETRY_TIMES=2", "-s", "RETRY_ENABLED=True")
    assert (run.code, column(run, "all")) == (0, ROWS), run.log
    assert (len(launches.read_text().split()), site.targets.count("/list")) == (2, 3)
