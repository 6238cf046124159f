"""The Scrapy project round the working folder, for the tools that run a rule with no crawl."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from wiccap_scrapy.engine.own_converters import REGISTRY


def use_project_converters() -> None:
    """Lets rules use the WDM_CONVERTERS of the project and of the environment."""
    REGISTRY.find_more = _converters


def _converters() -> Mapping[str, Any]:
    from scrapy.settings import Settings  # Slow to import, and few rules need it.
    from scrapy.utils.project import get_project_settings

    exported = Settings({"WDM_CONVERTERS": os.environ.get("WDM_CONVERTERS") or None})
    if exported["WDM_CONVERTERS"]:
        sys.path.append(os.curdir)  # As for `wiccap run`, it may name a module in the working folder.
    return {**get_project_settings().getdict("WDM_CONVERTERS"), **exported.getdict("WDM_CONVERTERS")}
