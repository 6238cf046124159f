"""Finds what `wiccap run` would refuse in a job, with nothing fetched or written."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.utils.conf import feed_process_params_from_cli

from wiccap_scrapy.crawl.config import setting_mistakes
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.spider import WdmSpider
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.schedule.job import CrawlOptions


def crawl_mistakes(options: CrawlOptions) -> Iterator[str]:
    settings = Settings({"WDM_RULES_DIRS": os.environ.get("WDM_RULES_DIRS")})
    for name, value in options.settings.items():
        try:
            settings[name] = value
        except (ValueError, AttributeError):
            yield f'The setting {name} must be a table, as in {name} = {{ "name" = … }}.'
    WdmSpider.update_settings(settings)
    yield from setting_mistakes(settings)
    sys.path.append(str(Path.cwd()))  # For WDM_LOADERS
    try:
        if options.feeds:
            settings["FEEDS"] = feed_process_params_from_cli(settings, [], overwrite_output=options.feeds)
        read_job(WdmSpider, options.arguments, settings)
    except (RuleError, BadUsage, UsageError) as error:
        yield from str(error).splitlines()
    except ValueError as error:
        yield f"A setting can't be read: {error}"
    finally:
        sys.path.pop()
