"""Whether a run needs a browser, and whether it can have one."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from wiccap_scrapy.engine.plan import Plan

NO_SAVED_SITE = "A saved site can't be rendered. Crawl the live site with start_url, or serve the folder over HTTP."
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_GET_CHROMIUM = "Install it, as with `apt install chromium`, or set WDM_CHROMIUM to its path."


@dataclass(frozen=True)
class BrowserOptions:
    program: str
    max_pages: int
    timeout: int
    max_times: int


def browser_options(plan: Plan, settings: BaseSettings) -> BrowserOptions | None:
    """None if the selected branches render nothing. A ValueError says what is missing."""
    if not _renders(plan):
        return None
    if plan.start.rendering and plan.start.url.startswith("file:"):
        raise ValueError(f"{plan.rule.origin} renders its start page. {NO_SAVED_SITE}")
    needs = f"{plan.rule.origin} renders pages, which needs"
    if not find_spec("scrapy_playwright"):
        raise ValueError(f"{needs} the browser extra. In the wiccap-scrapy clone, run: pip install '.[browser]'")
    if settings["TWISTED_REACTOR"] != _REACTOR or not settings.getbool("TWISTED_REACTOR_ENABLED"):
        raise ValueError(f"{needs} Scrapy's default reactor. Unset TWISTED_REACTOR and TWISTED_REACTOR_ENABLED.")
    named = settings["WDM_CHROMIUM"]
    candidates = [os.path.expanduser(named)] if named else _PROGRAMS  # noqa: PTH111 (Path would drop a leading ./)
    program = next(filter(None, map(shutil.which, candidates)), None)
    if not program:
        missing = f"WDM_CHROMIUM={named} is not a program" if named else "there is none on PATH"
        raise ValueError(f"{needs} Chromium, and {missing}. {_GET_CHROMIUM}")
    return BrowserOptions(
        program,
        max_pages=_count(settings, "WDM_BROWSER_PAGES", 4),
        timeout=_count(settings, "WDM_BROWSER_TIMEOUT", 30),
        max_times=_count(settings, "WDM_BROWSER_MAX_TIMES", 100),
    )


def _renders(plan: Plan) -> bool:
    links = (link for node in plan.root.walk() for link in (node.next_link, *(stage.link for stage in node.stages)))
    return bool(plan.login_url and plan.rule.login and plan.rule.login.render) or any(
        link and link.rendering for link in links
    )


def _count(settings: BaseSettings, name: str, default: int) -> int:
    text = str(settings.get(name, default)).strip()
    if not text.isdecimal() or not int(text):
        raise ValueError(f"{name} is {text!r}. Give a whole number from 1.")
    return int(text)
