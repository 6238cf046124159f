"""The test crawl, and the end of the wizard's processes."""

import signal
from pathlib import Path
from threading import Event

import pytest

from support import command
from support.secure import Authority
from support.web_server import Reply

ROWS = '<Region Name="L"><Record Name="R" Css="a"><Item Name="name"/><Section Name="d" Follow=":scope"><Item Name="v" Css="p"/></Section></Record></Region>'

pytestmark = pytest.mark.slow


def rule(url):
    return f'<Wiccap Name="T" Url="{url}">{ROWS}</Wiccap>'


def links(*targets):
    return "".join(f'<a href="{target}">n{number}</a>' for number, target in enumerate(targets))


def test_an_unsaved_rule_crawls_a_saved_site(wizard, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/r.xml").write_text(rule("../index.html"))
    (tmp_path / "index.html").write_text(links("a.html"))
    (tmp_path / "a.html").write_text("<p>one")
    app = wizard("rules/r.xml")
    assert app.api("GET", "crawl/data?format=csv").status == 400
    assert "max_pages" in app.refusal("crawl", max_pages=0)
    app.post("node/rename", node="0.0.0", name="title")
    assert app.post("crawl")["status"] == "running"
    crawl = app.crawl_until()
    assert (crawl["status"], crawl["pages"], crawl["records"]) == ("done", 2, 1), crawl["summary"]
    assert crawl["tree"] == app.get("crawl/data?format=json") == {"T": {"L": [{"title": "n0", "d": {"v": "one"}}]}}
    for kind in ("xml", "csv", "jsonl"):
        answer = app.api("GET", f"crawl/data?format={kind}")
        assert "one" in answer.text
        assert f'filename="r.{kind}"' in answer.headers["Content-Disposition"]
    assert sorted(path.name for path in tmp_path.glob("*.*") if path.is_file()) == ["a.html", "index.html"]


def test_a_crawl_keeps_to_its_limit_and_off_private_addresses(shared_wizard, serve):
    other = serve({"*": "<p>private"})
    site = serve({"/": links(other.url, *range(40)), "*": "<p>v"})
    shared_wizard.post("xml", xml=rule(site.url))
    shared_wizard.post("crawl", max_pages=5)
    crawl = shared_wizard.crawl_until()
    assert (crawl["status"], crawl["pages"], crawl["errors"]) == ("incomplete", 4, 1), crawl["summary"]
    assert "page limit" in crawl["summary"]
    assert "private address" in crawl["summary"]
    assert other.seen == []
    assert "n1" in shared_wizard.api("GET", "crawl/data?format=csv").text


def test_the_status_tells_a_limit_from_a_failure_and_belongs_to_one_rule(shared_wizard, serve):
    app, site = shared_wizard, serve({"/": links(*range(9)), "/gone": Reply("", 404), "*": "<b>no p"})
    app.post("xml", xml=rule(site.url))
    app.post("crawl", max_pages=3)
    crawl = app.crawl_until()
    assert (crawl["status"], crawl["records"], crawl["outdated"]) == ("limited", 2, False), crawl["summary"]
    assert "warning: T/L/R/d/v" in crawl["summary"] and "failed" not in crawl["summary"].lower()
    app.post("xml", xml=rule(site.url) + "<!-- Only a comment -->")
    assert not app.get("crawl")["outdated"]
    app.post("xml", xml=rule(f"{site.url}/gone"))
    assert app.get("crawl")["outdated"]
    app.post("crawl")
    crawl = app.crawl_until()
    assert (crawl["status"], crawl["outdated"]) == ("failed", False) and "404" in crawl["summary"]
    app.post("new")
    assert app.api("GET", "crawl/data").status == 400
    assert (app.get("crawl")["status"], app.get("crawl")["tree"]) == ("idle", None)


def test_cancel_gives_what_was_read_from_a_slow_https_site(wizard, serve, tmp_path):
    released = Event()

    def detail(request):
        number = int(request.path[1:])
        released.wait(1 if number < 3 else 120)
        return f"<p>value {number}"

    authority = Authority(tmp_path)
    site = authority.secure(serve({"/": links(*range(40)), "*": detail}))
    (tmp_path / "r.xml").write_text(rule(site.url))
    app = wizard("r.xml", "-s", f"WDM_CA_FILE={authority.file}")
    app.post("crawl")
    try:
        app.crawl_until(lambda crawl: crawl["records"] == 3)
        crawl = app.post("crawl/cancel")
    finally:
        released.set()
    assert (crawl["status"], crawl["records"], crawl["has_data"]) == ("cancelled", 3, True), crawl["summary"]
    assert [row["d"]["v"] for row in crawl["tree"]["T"]["L"]] == ["value 0", "value 1", "value 2"]
    for kind in ("json", "xml", "csv", "jsonl"):
        answer = app.api("GET", f"crawl/data?format={kind}")
        assert "value 2" in answer.text and f'filename="r.partial.{kind}"' in answer.headers["Content-Disposition"]
    app.post("crawl")
    crawl = app.crawl_until()
    assert (crawl["status"], crawl["records"]) == ("done", 40), crawl["summary"]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="Reads Linux's list of child processes.")
@pytest.mark.parametrize("ending", ["cancel", signal.SIGINT])
def test_a_stuck_crawl_can_be_cancelled_and_no_process_outlives_the_wizard(wizard, serve, tmp_path, ending):
    asked, released = Event(), Event()
    site = serve({"/": links("slow"), "/slow": lambda request: asked.set() or (released.wait(30) and "<p>v")})
    (tmp_path / "r.xml").write_text(rule(site.url))
    app = wizard("r.xml", cold=True)
    app.post("crawl")
    assert asked.wait(30)
    assert "is running" in app.refusal("crawl")
    tasks = Path(f"/proc/{app.process.pid}/task")
    children = [pid for listing in tasks.glob("*/children") for pid in listing.read_text().split()]
    assert len(children) == 2
    if ending == "cancel":
        assert app.post("crawl/cancel")["status"] == "cancelled"
    app.process.send_signal(signal.SIGTERM if ending == "cancel" else ending)
    assert app.process.wait(20) == 0
    released.set()
    assert not [pid for pid in children if Path("/proc", pid).exists()]


def test_a_port_in_use_is_explained(serve, tmp_path):
    done = command("wiccap", "wizard", "--no-browser", "--port", serve({}).server.server_port, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Choose another" in done.stderr
