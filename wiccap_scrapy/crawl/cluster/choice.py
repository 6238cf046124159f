"""Decides whether a crawl runs alone or is shared."""

from importlib.util import find_spec

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.misc import load_object

from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.crawl.run import Run, logger
from wiccap_scrapy.errors import BadUsage


def new_run(job: Job, settings: BaseSettings) -> Run:
    if "run" not in job.arguments:
        _keep_out_of_redis(settings)
        return Run(job, settings)
    if not job.arguments["run"].strip():
        raise BadUsage("-a run is empty. Give the name that all workers of this crawl share.")
    if not settings.get("REDIS_URL"):
        raise BadUsage("-a run shares a crawl through Redis. Add -s REDIS_URL=redis://HOST:6379, or leave run out.")
    if settings.get("JOBDIR"):
        raise BadUsage("A shared run is kept in Redis, and resumes from there. Leave JOBDIR out, or pass -s JOBDIR=.")
    if not (find_spec("scrapy_redis") and find_spec("redis")):
        raise BadUsage(
            "A shared run needs the cluster extra. In the wiccap-scrapy clone, run: pip install '.[cluster]'"
        )
    from wiccap_scrapy.crawl.cluster.shared_run import SharedRun

    return SharedRun(job, settings)


def _keep_out_of_redis(settings: BaseSettings) -> None:
    """A project's own scrapy-redis would pickle our requests, secrets and all, and mix those of every rule."""
    for name in ("SCHEDULER", "DUPEFILTER_CLASS"):
        ancestors = getattr(load_object(settings[name]), "__mro__", ())
        if any(ancestor.__module__.startswith("scrapy_redis.") for ancestor in ancestors):
            settings.set(name, getattr(default_settings, name), settings.maxpriority())
    if settings.get("REDIS_URL") and settings.getpriority("REDIS_URL") == SETTINGS_PRIORITIES["cmdline"]:
        logger.warning("This crawl runs alone. To share it through REDIS_URL, add -a run=NAME.")
