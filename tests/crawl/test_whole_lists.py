"""A run that says "Complete" with no warning gives the truth, and a list that was cut short removes nothing."""

import json
import shutil
import time

import pytest

from support import QUICK, command, start
from support.faulty_sites import Shop, check, run_in_process

RETRIES = ("-s", "RETRY_ENABLED=True")


@pytest.mark.parametrize("seed", range(50))
def test_a_clean_run_on_a_faulty_site_gives_the_truth(seed):
    assert check(seed)[1] is None


@pytest.mark.parametrize(
    ("part", "broken"),
    [
        ("wiccap_scrapy.crawl.requests.judge", lambda *_: None),
        ("wiccap_scrapy.engine.paging.LinkTurn.after_failure", lambda *_: None),
        ("wiccap_scrapy.output.lists._Repeats.conclude", lambda *_: []),
    ],
)
def test_the_property_fails_without_each_judgement(part, broken, monkeypatch):
    monkeypatch.setattr(part, broken)
    shops = (Shop(seed, is_faulty=True) for seed in range(200))
    runs = ((shop, *run_in_process(shop)) for shop in shops)
    assert any(verdict == "clean" and not shop.is_truth(tree) for shop, verdict, tree in runs)


@pytest.mark.parametrize("seed", [*range(3, 6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 20))])
def test_a_real_crawl_of_a_faulty_site_agrees(seed, serve, crawl):
    shop = Shop(seed, is_faulty=True)
    site = serve({"*": lambda request: shop.answer(request.target, request.body)})
    done = crawl(shop.rule.replace("http://shop.test", site.url), *RETRIES)
    verdict = "failed" if done.code else "warned" if "warning:" in done.log else "clean"
    assert verdict == run_in_process(Shop(seed, is_faulty=True))[0]
    assert verdict != "clean" or shop.is_truth({"Shop": done.tree})


RULE = """<Wiccap Name="T" Url="{url}/"><Item Name="count" Css=".count"/>
  <Region Name="L" {attributes}>{inside}<Record Name="R" Css="li" Key="n"><Item Name="n"/></Record></Region></Wiccap>"""
COUNTING = '<Next><Link Type="Static">/?page={page}</Link></Next>'


def page(names, following=None, link="on"):
    pager = f'<a class={link} href="/?page={following}">Next</a>' if following else ""
    return f"<p class=count>8 results</p><ul>{''.join(f'<li>{name}' for name in names)}</ul>{pager}"


@pytest.mark.parametrize(
    ("attributes", "inside", "third", "code", "message", "times_asked"),
    [
        ('NoResults=".none"', COUNTING, "", 1, "empty page", 3),
        ('Next="a.on"', "", page("ef", 4, link="renamed"), 1, "/?page=4", 1),
        ('Total="count"', COUNTING, page("ab"), 1, "6 of 8", 1),
        ('Next="a.on"', "", page("df", 4), 0, "Key (n)", 1),
        ('Next="a.on"', "", page(""), 0, "may go on", 1),
    ],
)
def test_a_list_that_was_cut_short_removes_nothing(
    serve, crawl, tmp_path, attributes, inside, third, code, message, times_asked
):
    whole = {"/": page("ab", 2), "/?page=2": page("cd", 3), "/?page=3": page("ef", 4), "/?page=4": page("gh")}
    site = serve(whole | {"/?page=5": "<p class=none>No more"})
    rule = RULE.format(url=site.url, attributes=attributes, inside=inside)
    options = (*RETRIES, "-a", "changes=changes.jsonl", "-s", "WDM_DRIFT_ENABLED=False")
    assert crawl(rule, *options, out="old.json").code == 0
    site.pages["/?page=3"] = third
    site.seen.clear()
    done = crawl(rule, *options, out="new.json")
    assert (done.code, message in done.log, site.targets.count("/?page=3")) == (code, True, times_asked)
    assert '"removed"' not in "".join(path.read_text() for path in tmp_path.glob("changes*.jsonl"))
    (new,) = tmp_path.glob("new*.json")
    assert (new.name == "new.partial.json") == ("renamed" in third)
    assert command("wiccap", "diff", "old.json", new.name, "--rule", "rule.xml", cwd=tmp_path).stdout == ""
    site.pages.update(whole)
    assert crawl(rule, *options).code == 0
    assert list(map(json.loads, (tmp_path / "changes.jsonl").read_text().splitlines())) == []


@pytest.mark.parametrize(("last", "code"), [("gh", 0), ("g", 1)])
def test_total_counts_the_records_from_before_a_resume(serve, crawl, tmp_path, last, code):
    def killing(request):
        site.pages["/?page=3"] = page("ef", 4)
        first.kill()
        time.sleep(10)  # The kill takes a moment to arrive, and no answer may come before it.

    site = serve({"/": page("ab", 2), "/?page=2": page("cd", 3), "/?page=3": killing, "/?page=4": page(last)})
    (tmp_path / "rule.xml").write_text(RULE.format(url=site.url, attributes='Next="a.on" Total="count"', inside=""))
    first = start("wiccap", "run", "rule.xml", *QUICK, "-a", "out=out.json", "-s", "JOBDIR=job", cwd=tmp_path)
    assert first.wait(90) < 0
    done = crawl(tmp_path / "rule.xml", "-s", "JOBDIR=job")
    assert (done.code, "7 of 8" in done.log, site.targets.count("/")) == (code, bool(code), 1), done.log


@pytest.mark.slow
def test_a_load_more_button_that_is_gone_removes_nothing(serve, crawl, tmp_path, require):
    require(shutil.which("chromium"), "chromium")
    more = """<ul id=u><li>a<li>b</ul><button id=%s onclick="u.innerHTML += '<li>c'; this.remove()">More</button>"""
    site = serve({"/": more % "more"})
    link = f'<Mapping><Link Type="Static">{site.url}/<LoadMore Css="#more"/></Link></Mapping>'
    rule = f"""<Wiccap Name="T">{link}
      <Region Name="L"><Record Name="R" Css="li" Key="n"><Item Name="n"/></Record></Region></Wiccap>"""
    options = ("-a", "changes=changes.jsonl", "-s", "WDM_DRIFT_ENABLED=False")
    assert len(crawl(rule, *options).tree["L"]) == 3
    site.pages["/"] = more % "renamed"
    done = crawl(rule, *options)
    assert (done.code, len(done.tree["L"]), "found no button" in done.log) == (0, 2, True)
    assert (tmp_path / "changes.jsonl").read_text() == ""
