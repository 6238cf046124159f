import json
import os
import shutil
import signal
import subprocess
import sys
import threading

from support import redirect
from support.session_site import CLASSES, PUPILS, SCHOOLS, STAFF, SessionSite, classes, pages_of, pupils, staff

PRELUDE = """
import json, sys
from wiccap_scrapy import parse_rule
from wiccap_scrapy.crawl.live.fetcher import with_fetcher
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, Rendering
plan = compile_rule(parse_rule(sys.argv[1]))
quick = {"AUTOTHROTTLE_ENABLED": False, "RETRY_ENABLED": False}
def get(fetcher, *paths):
    pages = fetcher.fetch([Fetch(path if "://" in path else plan.start.url + path) for path in paths])
    return [getattr(page, "source", None) or page.reason for page in pages]
"""


def start(script, url, folder, inside="", root=""):
    rule = f'<Wiccap Name="T" Url="{url}" {root}>{inside}<Item Name="a"/></Wiccap>'
    arguments = [sys.executable, "-c", PRELUDE + script, rule]
    environment = {**os.environ, "SHOP_PASSWORD": "open-sesame"}
    return subprocess.Popen(arguments, cwd=folder, env=environment, stdout=-1, stderr=-1, text=True)


def finish(process):
    try:
        return process.communicate(timeout=30)
    finally:
        process.kill()


def test_rounds_behind_a_login_with_the_spiders_guards(serve, tmp_path):
    form = '<form method="post" action="/in"><input type="password" name="password"></form>'
    sessions, both = [], threading.Barrier(2, timeout=20)

    def sign_in(request):
        sessions.append(f"s={len(sessions)}{request.form['password'] == 'open-sesame'}")
        return redirect("/home", Set_Cookie=sessions[-1])

    def page(request):
        if request.path.startswith("/pair"):
            both.wait()
        if request.path == "/expire" and len(sessions) == 1:
            return form
        return request.path if request.headers.get("Cookie") == f"s={len(sessions) - 1}True" else form

    other = serve({"*": "other"}, host="127.0.0.2")
    robots = "User-agent: *\nDisallow: /private"
    site = serve({"/robots.txt": robots, "/login": form, "/in": sign_in, "/gone": None, "*": page})
    script = f"""
def work(fetcher):
    rounds = [get(fetcher), get(fetcher, "pair1", "pair2"), get(fetcher, *map(str, range(80))), get(fetcher, "expire")]
    rounds.append(get(fetcher, "gone", "private", "{other.url}/", "x" * 3000))
    return [*rounds, fetcher.fetch([Fetch(plan.start.url, rendering=Rendering())])[0].reason]
print(json.dumps(with_fetcher(plan, work, quick)))
"""
    login = '<Login Url="/login"><Form><Input Name="password">{env:SHOP_PASSWORD}</Input></Form></Login>'
    out, log = finish(start(script, site.url + "/", tmp_path, login))
    assert out, log
    nothing, pair, many, expired, refused, unrendered = json.loads(out)
    assert (nothing, pair, many, expired) == ([], ["/pair1", "/pair2"], [f"/{n}" for n in range(80)], ["/expire"])
    for reason, part in zip(refused, ("404", "robots.txt", "not an allowed host", "URLLENGTH_LIMIT"), strict=True):
        assert part in reason
    assert "no browser" in unrendered
    assert (len(sessions), other.seen, list(tmp_path.iterdir())) == (2, [], [])


def test_a_saved_site_and_the_works_own_exception(tmp_path):
    (tmp_path / "index.html").write_text("saved")
    out, log = finish(start("with_fetcher(plan, lambda fetcher: {}[get(fetcher, '')[0]])", "index.html", tmp_path))
    assert (out, log.splitlines()[0], log.splitlines()[-1]) == (
        "",
        "Traceback (most recent call last):",
        "KeyError: 'saved'",
    )


def test_a_rendered_page(serve, tmp_path, require):
    require(shutil.which("chromium"), "chromium")
    site = serve({"/": "<body><script>document.body.append(6 * 7 + ' teas')</script>"})
    script = "print(with_fetcher(plan, lambda fetcher: fetcher.fetch([plan.start])[0].source, quick))"
    out, log = finish(start(script, site.url + "/", tmp_path, root='Render="True"'))
    assert "42 teas" in out, log


def test_ctrl_c_ends_the_work(serve, tmp_path):
    asked = threading.Event()
    site = serve({"*": lambda request: asked.set() or "page"})
    script = """
def work(fetcher):
    while True:
        get(fetcher, "a", "b")
try:
    with_fetcher(plan, work, quick)
except KeyboardInterrupt:
    print("interrupted")
"""
    process = start(script, site.url + "/", tmp_path)
    asked.wait(30)
    process.send_signal(signal.SIGINT)
    assert finish(process) == ("interrupted\n", "")


def test_pages_of_own_sessions_may_be_asked_for_in_any_order(serve, tmp_path):
    site = SessionSite(serve)
    script = """
import random
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.output.assembler import Assembler
def work(fetcher):
    run, rng = OfflineRun(plan), random.Random(1)
    while tasks := list(run.tasks()):
        rng.shuffle(tasks)
        for task, page in zip(tasks, fetcher.fetch([task.fetch for task in tasks])):
            run.settle(task, page)
    return Assembler(plan).build(run.rows)["T"]
print(json.dumps(with_fetcher(plan, work, quick)))
"""
    line = [sys.executable, "-c", PRELUDE + script, site.rule(STAFF + CLASSES + PUPILS)]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=90, check=True)
    assert pages_of(json.loads(done.stdout)) == [staff(name) | classes(name) | pupils(name) for name in SCHOOLS]
