"""One job of a schedule, and what each of its runs is asked to do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import NamedTuple

from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import Masker
from wiccap_scrapy.schedule.cron import Cron
from wiccap_scrapy.schedule.endpoints import Endpoint
from wiccap_scrapy.schedule.paths import fill


class CrawlOptions(NamedTuple):
    """A crawl's -a, -s and -O, and the paths among them."""

    arguments: dict[str, str]
    settings: dict[str, str]
    feeds: list[str]
    paths: list[str]


@dataclass(frozen=True)
class ScheduledJob:
    name: str
    timezone: tzinfo
    rule: str = ""
    cron: Cron | None = None
    arguments: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    out: tuple[str, ...] = ()
    feeds: tuple[str, ...] = ()
    changes: str | None = None
    timeout: int = 24 * 3600
    keep: int | None = None
    repair: bool = False
    webhook: Endpoint | None = None
    notify: tuple[str, ...] = ("failure", "change")
    scrapyd: Endpoint | None = None
    project: str | None = None

    def crawl_options(self, run: str, started: datetime) -> CrawlOptions:
        def filled(*templates: str) -> list[str]:
            return [fill(template, self.name, run, started.astimezone(self.timezone)) for template in templates]

        # The spider's own default is named after the rule, which two jobs may share.
        has_output = self.out or self.feeds or "FEEDS" in self.settings
        out = filled(*self.out) if has_output else filled("output/{job}.json")
        feeds, changes = filled(*self.feeds), filled(self.changes) if self.changes else []
        paths = {name: ",".join(given) for name, given in (("out", out), ("changes", changes)) if given}
        files = out + [re.sub(r":\w+$", "", feed) for feed in feeds] + changes  # A feed may end in :FORMAT.
        files = [Masker(credentials_in(file))(file) if "://" in file else file for file in files]
        return CrawlOptions({"rule": self.rule, **self.arguments, **paths}, dict(self.settings), feeds, files)
