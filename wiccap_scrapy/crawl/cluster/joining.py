"""Connects to Redis, and starts or joins the run that is named."""

import math
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from redis import Redis
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from wiccap_scrapy.crawl.fingerprint import fingerprint
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.resume import with_stand_ins
from wiccap_scrapy.crawl.run import logger
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.journal.redis import RedisJournal
from wiccap_scrapy.journal.redis_link import JournalLost, Link

_SECONDS = {"WDM_LEASE_SECONDS": 30, "WDM_REDIS_WAIT_SECONDS": 120, "WDM_RUN_EXPIRY_SECONDS": 12 * 3600}
_MAX_SECONDS = 365 * 24 * 3600
_CONNECT_SECONDS = 5


def join(job: Job, settings: BaseSettings) -> tuple[RedisJournal, Job]:
    lease, patience, expiry = (_seconds(settings, name) for name in _SECONDS)
    if expiry <= lease:
        raise BadUsage("WDM_RUN_EXPIRY_SECONDS must be more than WDM_LEASE_SECONDS, or a run could expire in use.")
    rule, run = job.plan.rule, job.arguments["run"].strip()
    label = f"Run {run} of {rule.name}"
    # The tasks of a saved site hold its folder, so that must be the same too.
    about = {"crawl": digest([fingerprint(job), job.plan.boundary.site_root]), "stand_ins": job.plan.secrets}
    name = ":".join(quote(part, safe="", errors="backslashreplace") for part in (rule.name, run))
    link = Link(_connect(settings))
    try:
        journal = RedisJournal(job.plan.first_task(), link, name, about, lease, expiry)
    except LaterFormat:
        raise BadUsage(f"{label} is from a later release of wiccap-scrapy. Upgrade, or use another name.") from None
    except JournalLost as error:
        raise BadUsage(str(error)) from None
    if journal.about.get("crawl") != about["crawl"]:
        journal.close()
        raise BadUsage(
            f"{label} was begun with another version of the rule or other arguments. "
            "Give every worker the same ones, or use another run name."
        )
    if not journal.pending:
        ended = datetime.fromtimestamp(journal.worked_at, UTC).isoformat(" ", "seconds")
        logger.warning("%s finished at %s, so nothing is fetched. For fresh data, use another run name.", label, ended)
    link.patience = patience  # Only now: at the start, silence is more likely a wrong address than a restart.
    return journal, with_stand_ins(job, journal.about["stand_ins"], settings)


def _seconds(settings: BaseSettings, name: str) -> float:
    try:
        seconds = settings.getfloat(name, _SECONDS[name])
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds <= _MAX_SECONDS:
        raise BadUsage(f"{name} is {settings[name]!r}. Give a number of seconds from 1 to {_MAX_SECONDS:,}.")
    return seconds


def _connect(settings: BaseSettings) -> Redis:
    url = str(settings["REDIS_URL"]).strip()
    parameters = {"socket_connect_timeout": _CONNECT_SECONDS, **settings.getdict("REDIS_PARAMS")}
    parameters["decode_responses"] = False
    settings.setdict(
        {"REDIS_URL": url, "REDIS_PARAMS": parameters, "REDIS_DECODE_RESPONSES": False}, settings.maxpriority()
    )
    try:
        # Cut short by a / ? or # in it, a password would be taken for the address, and shown as that.
        if url.count("@") == urlsplit(url).netloc.count("@"):
            server: Redis = get_redis_from_settings(settings)
            return server
    except ValueError:
        pass  # Its text can hold a part of the password.
    raise BadUsage("REDIS_URL can't be read. Write it as redis://:PASSWORD@HOST:6379/0, the password percent-encoded.")
