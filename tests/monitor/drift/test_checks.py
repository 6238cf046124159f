"""Drift checks through real crawls and `wiccap accept`."""

import json
import sqlite3
from contextlib import closing

import pytest

from support import command
from wiccap_scrapy.monitor.drift.samples import read_samples

RULE = """<Wiccap Name="Shop" Url="{url}/?key={{env:SHOP_KEY}}"><Region Name="Goods" Css="ul">
<Record Name="Good" Repetitive="True" Css="li" Key="name"><Item Name="name" Css="a"/><Item Name="price" Css="b"/>
<Section Name="More" Follow="a"><Item Name="title" Css="h1"/><Item Name="note" Css="i" Optional="True"/></Section>
</Record></Region></Wiccap>"""
KEY = {"SHOP_KEY": "open-sesame-4711"}


def shop(price="${}.50"):
    goods = "".join(f'<li><a href="/{n}">Mug {n}</a><b>{price.format(n)}</b></li>' for n in range(12))
    details = {f"/{n}": f"<h1>Fine mug {n}</h1>" + "<i>Chipped</i>" * (n == 9) for n in range(12)}
    return {"/": f"<p>{KEY['SHOP_KEY']}</p><ul>{goods}</ul>", **details}


@pytest.fixture
def site(serve):
    return serve(shop())


@pytest.fixture
def run(site, crawl):
    return lambda *arguments: crawl(RULE.format(url=site.url), *arguments, env=KEY)


def state(folder):
    (found,) = (folder / ".wiccap/state").iterdir()
    return found


def test_a_drifted_run_is_held_back_until_it_is_accepted(site, run, tmp_path):
    first = run("-a", "changes=c.jsonl")
    assert first.code == 0, first.log
    good = (tmp_path / "out.json").read_text()
    site.pages.update(shop("Add to basket"))
    drifted = run("-a", "changes=c.jsonl", "-s", "WDM_RESULT_FILE=result.json")
    assert drifted.code == 1
    assert f"Shop/Goods/Good/price (rule.xml, line 2) has drifted on {site.url}/" in drifted.log
    assert "wiccap repair rule.xml" in drifted.log and "wiccap accept rule.xml" in drifted.log
    assert (tmp_path / "out.json").read_text() == good
    assert json.loads((tmp_path / "result.json").read_text())["counts"]["drift"] == 1
    assert "$3.50" in read_samples(state(tmp_path)).pages[0].page.source
    assert command("wiccap", "accept", "rule.xml", "-s", "WDM_STATE_DIR=other", cwd=tmp_path).returncode == 2
    requests = len(site.seen)
    assert command("wiccap", "accept", "rule.xml", cwd=tmp_path).returncode == 0
    assert len(site.seen) == requests
    assert run("-a", "changes=c.jsonl").code == 0
    assert len((tmp_path / "c.jsonl").read_text().splitlines()) == 12


def test_samples_are_private_and_cover_a_rare_item_and_one_block_page_fails(site, run, tmp_path):
    assert run().code == 0
    pages = read_samples(state(tmp_path)).pages
    assert [kept.fetch.url.removeprefix(site.url) for kept in pages[1:]] == ["/0", "/1", "/2", "/3", "/9"]
    assert "<p>***</p>" in pages[0].page.source
    file = state(tmp_path) / "drift/profile.sqlite"
    assert KEY["SHOP_KEY"].encode() not in file.read_bytes()
    assert not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077
    before = file.read_bytes()
    assert run("-a", "select=Goods/Good/name").code == 0
    assert file.read_bytes() == before
    site.pages["/7"] = "<h1>Access denied</h1>"
    blocked = run()
    assert blocked.code == 1 and f"{site.url}/7 : The site sent a block page" in blocked.log
    assert file.read_bytes() == before


def test_a_resumed_run_is_profiled_whole(run, tmp_path):
    job = ("-s", "JOBDIR=job", "-s", "CONCURRENT_REQUESTS=1")
    assert run(*job, "-s", "CLOSESPIDER_PAGECOUNT=4").code == 1
    assert read_samples(state(tmp_path)) is None
    assert run(*job).code == 0
    assert len(read_samples(state(tmp_path)).pages) == 6
    with closing(sqlite3.connect(state(tmp_path) / "drift/profile.sqlite")) as db:
        ((about,),) = db.execute("SELECT about FROM runs")
        assert json.loads(about)["profile"]["nodes"]["Shop/Goods/Good/More/title"]["filled"] == 12
        db.execute("PRAGMA user_version = 3")
    later = run()
    assert later.code == 2 and "later release" in later.log


def test_a_state_that_cannot_be_written_is_a_warning(run, tmp_path):
    (tmp_path / "taken").write_text("")
    done = run("-s", "WDM_STATE_DIR=taken")
    assert done.code == 0 and "Drift checks will not know of this run" in done.log
