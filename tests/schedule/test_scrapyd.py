"""One test for each way to deploy, so that a parallel run starts few servers."""

import json
import os
import shutil
import time
import zipfile
from pathlib import Path
from threading import Event

import pytest
import requests

from support import REPOSITORY, Reply, command
from wiccap_scrapy import RuleError
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.schedule.endpoints import Endpoint
from wiccap_scrapy.schedule.history import history_folder, stored_runs
from wiccap_scrapy.schedule.scrapyd import ScrapydCrawl

USUAL_URL = "http://127.0.0.1:6800/"
BOOKS = "<ul><li><b>Emma</b><li><b>Kim</b></ul>"


def deploy(project, url):
    config = project / "scrapy.cfg"
    assert USUAL_URL in config.read_text()
    config.write_text(config.read_text().replace(USUAL_URL, url))
    done = command("scrapyd-deploy", cwd=project)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout).get("spiders") == 1, done.stdout


def deploy_shop(desk, documented, site, url):
    """Deploys the manual's project, with a rule for the site. Writes the manual's job, and returns its text."""
    project = desk.root / "project"
    desk.write("", prices=site.url)
    (project / "shop/rules").mkdir(parents=True)
    (project / "shop/__init__.py").touch()
    (desk.folder / "prices.xml").rename(project / "shop/rules/prices.xml")
    for name in ("shop/settings.py", "setup.py", "scrapy.cfg"):
        (project / name).write_text(documented[name])
    deploy(project, url)
    job = documented["remote.toml"].replace(USUAL_URL, url)
    desk.write(job)
    return job


@pytest.mark.slow
def test_this_repository_runs_from_its_egg_alone(scrapyd, desk, tmp_path):
    url, server = scrapyd
    for name in ("wiccap_scrapy", "rules", "examples"):
        shutil.copytree(REPOSITORY / name, tmp_path / "copy" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "scrapy.cfg", "pyproject.toml"):
        shutil.copy(REPOSITORY / name, tmp_path / "copy")
    deploy(tmp_path / "copy", url)
    asked = {"project": "wiccap", "spider": "wdm", "rule": "bookshop.xml", "out": "books.json"}
    job = requests.post(f"{url}schedule.json", asked, timeout=60).json()["jobid"]
    desk.until(lambda: requests.get(f"{url}status.json?job={job}", timeout=60).json()["currstate"] == "finished")
    log = requests.get(f"{url}logs/wiccap/wdm/{job}.log", timeout=60).text
    assert f"Result of job {job}: " in log, (server / "scrapyd.log").read_text()
    result = json.loads(log.partition(f"Result of job {job}: ")[2].splitlines()[0])
    assert (result["status"], result["exit_code"]) == ("complete", 0)
    items = (server / f"items/wiccap/wdm/{job}.jl").read_text().splitlines()
    assert len(items) == result["counts"]["items"] > 5
    assert "/.wiccap/eggs/" in json.loads(items[0])["_url"]
    assert "Bookshop" in json.loads((server / "books.json").read_text())


@pytest.mark.slow
def test_a_project_is_deployed_and_scheduled_as_the_manual_says(scrapyd, desk, documented, serve):
    url, server = scrapyd
    gate = Event()
    site = serve({"/": lambda request: gate.wait(60) and BOOKS})
    job = deploy_shop(desk, documented, site, url)

    def orphan_a_job():
        site.seen.clear()
        scheduler = desk.start("--run", "prices")
        desk.until(lambda: site.seen)
        scheduler.kill()
        scheduler.wait()

    orphan_a_job()
    assert desk.wiccap("schedule", "--run", "prices").returncode == 3
    assert [run["status"] for run in desk.history()] == ["lost", "skipped"]
    gate.set()
    desk.until(lambda: not requests.get(f"{url}daemonstatus.json", timeout=60).json()["running"])

    site.pages["/"] = Reply("", 500)
    assert desk.wiccap("schedule", "--run", "prices").returncode == 1
    good, _, bad = desk.current()
    assert (good["status"], good["counts"]["items"], bad["status"], bad["exit_code"]) == ("complete", 2, "failed", 1)
    assert "500" in Path(bad["log"]).read_text()
    [tree] = (path for path in server.glob("prices/*.json") if "partial" not in path.name)
    assert json.loads(tree.read_text()) == {"Shop": {"Book": [{"title": "Emma"}, {"title": "Kim"}]}}

    stall = Event()
    site.pages["/"] = lambda request: stall.wait(60) and BOOKS
    orphan_a_job()
    others = [job.replace(".prices]", f".{name}]").replace("prices/", f"{name}/") for name in ("rule", "project")]
    jobs = job + 'timeout = "1s"\n' + others[0].replace("prices.xml", "no.xml") + others[1].replace('"shop"', '"no"')
    desk.write(jobs.replace("@daily", "@reboot"))
    desk.start(hurried=True)
    desk.until(lambda: desk.statuses("prices")[3:] == ["timed out"] * 2 and desk.statuses("rule") == ["failed"])
    assert "outlived its scheduler" in desk.stored("prices")[3]["failures"][0]
    assert "no result" in desk.stored("rule")[0]["failures"][0]
    assert "project 'no' not found" in desk.stored("project")[0]["failures"][0]
    assert not requests.get(f"{url}daemonstatus.json", timeout=60).json()["running"]
    stall.set()


@pytest.mark.slow
def test_a_long_job_has_its_true_result_despite_six_short_ones_and_a_restart(stock_scrapyd, desk, documented, serve):
    url, logs, gate = stock_scrapyd.url, stock_scrapyd.folder / "logs/shop/wdm", Event()
    site = serve({"/": lambda request: gate.wait(300) and BOOKS, "/short": BOOKS})
    desk.write(deploy_shop(desk, documented, site, url) + "settings = { DOWNLOAD_TIMEOUT = 300 }\n")
    try:
        scheduler = desk.start("--run", "prices")
        desk.until(lambda: site.seen)
        [log] = logs.iterdir()
        for number in range(6):
            short = {"rule": "prices.xml", "start_url": f"{site.url}/short", "out": f"{number}.json"}
            requests.post(f"{url}schedule.json", {"project": "shop", "spider": "wdm", **short}, timeout=60)
            desk.until(lambda number=number: site.targets.count("/short") > number)
        assert not log.exists()

        stock_scrapyd.stop()
        stock_scrapyd.start()
        asked = stock_scrapyd.folder / "scrapyd.log"
        desk.until(lambda: asked.read_text().count(f"HEAD /logs/shop/wdm.kept/{log.stem}.alive") > 1)
        assert desk.statuses("prices") == ["running"]
    finally:
        gate.set()
    assert scheduler.wait(60) == 0
    [run] = desk.current()
    assert (run["status"], run["counts"]["items"]) == ("complete", 2)
    assert "Complete: 1 page" in Path(run["log"]).read_text()

    # A scheduler that was killed collects the result at its next run, when the log is long gone.
    desk.until(lambda: not list(logs.with_name("wdm.kept").glob("*.alive")))
    log.unlink()
    [stored] = stored_runs(history_folder(desk.file))
    stored.result_file.unlink()
    ScrapydCrawl(stored, Endpoint(url), "shop").collect()
    assert json.loads(stored.result_file.read_text())["status"] == "complete"


def test_a_job_keeps_only_its_result_and_deletes_those_of_long_ago(serve, crawl, tmp_path):
    logs, kept = tmp_path / "logs/wdm", tmp_path / "logs/wdm.kept"
    for folder in (logs, kept):
        folder.mkdir(parents=True)
    for name, days in {"old.log": 36, "recent.log": 34, "running.log": 36, "running.alive": 0}.items():
        (kept / name).touch()
        os.utime(kept / name, (time.time() - days * 86400,) * 2)
    rule = f'<Wiccap Name="Shop" Url="{serve({"/": BOOKS}).url}"><Item Name="title" Css="b"/></Wiccap>'
    assert crawl(rule, "-a", "_job=new", "-s", f"LOG_FILE={logs / 'new.log'}").code == 0
    assert sorted(path.name for path in kept.iterdir()) == ["new.log", "recent.log", "running.alive", "running.log"]
    [result] = (kept / "new.log").read_text().splitlines()
    assert "Result of job new: " in result
    assert "Complete: 1 page" in (logs / "new.log").read_text()


def test_an_egg_built_without_its_rules_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("1.egg", "w") as egg:
        egg.writestr("shop/settings.py", "")
    with pytest.raises(RuleError, match="package_data"):
        find_rule("bbc.xml", [tmp_path / "1.egg/shop/rules"])
