"""What a shared run won't do, and how it says so."""

import pickle
import sys
from pathlib import Path

import pytest
from scrapy.crawler import Crawler

from wiccap_scrapy import parse_rule
from wiccap_scrapy.crawl.spider import WdmSpider, run_of
from wiccap_scrapy.errors import BadUsage

RULE = '<Wiccap Name="{name}" Url="{url}/"><Param Name="q" Default="a"/><Item Name="title" Css="{css}"/></Wiccap>'
PREFIX = "wdm:{Shop:tonight}:"


@pytest.fixture
def join(tmp_path, serve):
    """Builds the spider as Scrapy does, which is when it joins its run."""
    runs, site = [], serve({})

    def build(settings, name="Shop", css="h1", **arguments):
        crawler = Crawler(WdmSpider, settings)
        rule = parse_rule(RULE.format(name=name, url=site.url, css=css))
        arguments = {"rule": rule, "out": tmp_path / "out.json", "run": "tonight", **arguments}
        crawler.spider = WdmSpider.from_crawler(crawler, **arguments)
        runs.append(run_of(crawler))
        return runs[-1]

    yield build
    for run in runs:
        run.close()


def test_bad_usage_is_refused_before_anything_is_stored(join, start_redis, tmp_path, monkeypatch):
    redis = start_redis()
    url = {"REDIS_URL": redis.url}
    for settings, arguments, message in [
        ({}, {}, "Add -s REDIS_URL"),
        (url, {"run": " "}, "-a run is empty"),
        ({**url, "JOBDIR": str(tmp_path / "job")}, {}, "Leave JOBDIR out"),
        ({**url, "WDM_LEASE_SECONDS": "soon"}, {}, "WDM_LEASE_SECONDS is 'soon'"),
        ({**url, "WDM_REDIS_WAIT_SECONDS": "inf"}, {}, "WDM_REDIS_WAIT_SECONDS is 'inf'"),
        ({**url, "WDM_RUN_EXPIRY_SECONDS": 5}, {}, "must be more than WDM_LEASE_SECONDS"),
    ]:
        with pytest.raises(BadUsage, match=message):
            join(settings, **arguments)
    monkeypatch.setitem(sys.modules, "scrapy_redis", None)
    with pytest.raises(BadUsage, match=r"pip install .*\[cluster\]"):
        join(url)
    assert not redis.client.keys()


def test_no_message_shows_the_password(join, start_redis):
    port = start_redis(password="right").port
    for url, message in [
        (f"redis://:sesame@127.0.0.1:{port}", "Redis refused the login"),
        (f"redis://127.0.0.1:{port}", "Redis refused the login"),
        (f"redis://:sesame/sesame@127.0.0.1:{port}", "percent-encoded"),
        (f"redis://:sesame#sesame@127.0.0.1:{port}", "percent-encoded"),
        (f"redis://:[sesame]@127.0.0.1:{port}", "percent-encoded"),
        (f"sesame@127.0.0.1:{port}", "Write it as redis://"),
    ]:
        with pytest.raises(BadUsage, match=message) as refusal:
            join({"REDIS_URL": url})
        assert "sesame" not in str(refusal.value)


def test_runs_do_not_mix(join, start_redis):
    redis = start_redis()
    url = {"REDIS_URL": redis.url, "REDIS_DECODE_RESPONSES": True}
    assert len(join(url).journal.take(5)) == 1
    assert join(url, q="a").journal.take(5) == []
    for difference in ({"css": "h2"}, {"q": "b"}):
        with pytest.raises(BadUsage, match="Run tonight of Shop was begun with another"):
            join(url, **difference)
    for other in ({"name": "Depot"}, {"run": "to:morrow} *"}):
        assert len(join(url, css="h2", **other).journal.take(5)) == 1
    redis.client.hset(PREFIX + "meta", "format", 2)
    with pytest.raises(BadUsage, match="later release"):
        join(url)


def test_an_unreachable_redis_is_exit_2(start_redis, worker, serve):
    redis, site = start_redis(password="sesame"), serve({})
    redis.kill()
    result = worker("a", RULE.format(name="Shop", url=site.url, css="h1"), redis).finish()
    assert (result.code, result.log.count("\n")) == (2, 1), result.log
    assert "Can't reach Redis" in result.log
    assert "sesame" not in result.log


class Telltale:
    """Loading its pickle makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_never_loaded_even_in_a_project_that_uses_scrapy_redis(start_redis, worker, serve, tmp_path):
    redis, site = start_redis(), serve({"/": "<h1>Hello</h1>"})
    rule, planted = RULE.format(name="Shop", url=site.url, css="h1"), pickle.dumps(Telltale(tmp_path / "loaded"))
    redis.client.zadd("wdm:requests", {planted: 0})
    project = [
        *("-s", "SCHEDULER=scrapy_redis.scheduler.Scheduler"),
        *("-s", "SCHEDULER_QUEUE_CLASS=scrapy_redis.queue.PriorityQueue"),
        *("-s", "DUPEFILTER_CLASS=scrapy_redis.dupefilter.RFPDupeFilter"),
    ]
    alone = worker("alone", rule, None, "-s", f"REDIS_URL={redis.url}", *project)
    assert alone.written() == worker("shared", rule, redis, *project).written()
    assert "runs alone" in alone.log
    assert redis.client.zcard("wdm:requests") == 1

    redis.client.hset(PREFIX + "tasks", "", planted)
    redis.client.hset(PREFIX + "meta", "pending", 1)
    for key in ("pending", "waiting"):
        redis.client.zadd(PREFIX + key, {"": 0})
    result = worker("misled", rule, redis, *project).finish()
    assert (result.code, "Something else has written" in result.log) == (1, True), result.log
    assert not (tmp_path / "loaded").exists()
