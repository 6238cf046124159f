"""Reading a job and its settings, with no crawl."""

import pytest
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from wiccap_scrapy import WdmSpider, parse_rule
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.errors import BadUsage

RULE = parse_rule(
    '<Wiccap Name="T" Url="http://127.0.0.1/"><Record Name="R" Css="li" Key="a"><Item Name="a"/></Record></Wiccap>'
)


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("WDM_MAX_ERRORS", "-1", "a whole number from 0"),
        ("WDM_MAX_ERRORS", 1.5, "a whole number from 0"),
        ("WDM_MAX_ERRORS", "", "a whole number from 0"),
        ("WDM_DRIFT_SHARE", "nan", "a number above 0 and up to 1, such as 0.1"),
        ("WDM_DRIFT_SHRINK", 0, "a number above 0 and up to 1, such as 0.5"),
        ("WDM_DRIFT_ENABLED", "no", "True or False"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(name, value, wanted):
    with pytest.raises(BadUsage) as refusal:
        read_job(WdmSpider, {"rule": RULE}, Settings({name: value}))
    assert str(refusal.value) == f"{name} is {value!r}. Give {wanted}."


def test_reading_a_job_writes_nothing_and_changes_no_setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = Settings({"HTTPCACHE_ENABLED": True, "JOBDIR": "job", "WDM_MAX_ERRORS": " 3 "})
    before = settings.copy_to_dict()
    job = read_job(WdmSpider, {"rule": RULE, "changes": "changes.jsonl"}, settings)
    assert (job.config.max_errors, list(tmp_path.iterdir()), settings.copy_to_dict()) == (3, [], before)


def test_the_guard_stays_when_a_spider_assigns_its_own_middlewares_and_none_removes_one():
    guard, cut_off = (f"wiccap_scrapy.crawl.middlewares.{name}" for name in ("guard.Guard", "verdict.WholeBody"))

    class Mine(WdmSpider):
        @classmethod
        def update_settings(cls, settings):
            super().update_settings(settings)
            settings.set("DOWNLOADER_MIDDLEWARES", {cut_off: None}, "spider")

    enabled = Crawler(Mine).settings.get_component_priority_dict_with_base("DOWNLOADER_MIDDLEWARES")
    assert (guard in enabled, cut_off in enabled) == (True, False)
