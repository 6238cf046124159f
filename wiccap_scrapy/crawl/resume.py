"""Lets a run be taken up again: its fingerprint, and its journal in JOBDIR."""

import logging
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from scrapy.settings import BaseSettings

from wiccap_scrapy.crawl.job import Job, secrets_for
from wiccap_scrapy.crawl.starts import compile_for_starts
from wiccap_scrapy.engine.work import digest
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.rule.meaning import meaning

logger = logging.getLogger("wdm")
_OUTPUT_ARGUMENTS = ("out", "changes", "run")


def open_journal(job: Job, settings: BaseSettings) -> tuple[Journal, Job]:
    if not (folder := settings.get("JOBDIR")):
        return Journal(job.first_task()), job
    # Scrapy's own queues don't survive a kill, and would send requests that the journal has not handed out.
    settings.set("JOBDIR", None, settings.maxpriority())
    began = datetime.now(UTC).isoformat(" ", "seconds")
    about = {"crawl": fingerprint(job), "rule": job.plan.rule.origin, "began": began, "stand_ins": job.plan.secrets}
    about["id"] = token_hex(8)  # The change state must tell apart two runs that began in the same second.
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        journal = Journal(job.first_task(), Path(folder, "wdm.sqlite"), about)
    except LaterFormat:
        raise BadUsage(f"JOBDIR {folder} is from a later release of wiccap-scrapy. Upgrade, or use another.") from None
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise BadUsage(f"Another process is using JOBDIR {folder}. Wait for it, or use another.") from None
        raise BadUsage(f"Can't use JOBDIR {folder}: {error}. Check the disk, or delete it to start afresh.") from None
    if journal.about["crawl"] != about["crawl"]:
        journal.close()
        others = "other arguments or start addresses" if job.starts else "other arguments"
        raise BadUsage(
            f"JOBDIR {folder} holds an unfinished run of {journal.about['rule']}, begun {journal.about['began']} with "
            f"another rule or {others}. Restore those to finish it, or delete the folder to start afresh."
        )
    if journal.is_resumed:
        logger.warning("Resuming the run of %s, with %s pages known to fetch.", journal.about["began"], journal.pending)
    return journal, with_stand_ins(job, journal.about["stand_ins"])


def with_stand_ins(job: Job, stand_ins: Mapping[str, str]) -> Job:
    """Returns the job as the process that began the run compiled it."""
    if stand_ins == job.plan.secrets:
        return job
    plan = compile_for_starts(job.plan.rule, job.arguments, job.arguments, job.starts, stand_ins)
    return replace(job, plan=plan, secrets=secrets_for(plan, job.config, job.starts))


def fingerprint(job: Job) -> str:
    """Returns a digest of the rule's meaning and the arguments. Comments, layout and the path don't count."""
    arguments = {name: value for name, value in job.arguments.items() if name not in _OUTPUT_ARGUMENTS}
    if job.starts:
        arguments["start_urls"] = job.starts.digest
    return digest([meaning(job.plan.rule), sorted(arguments.items())])
