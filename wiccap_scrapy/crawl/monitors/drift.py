"""Holds a run to the last good one, and keeps it for the next."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from wiccap_scrapy.crawl.monitors.changes import RunName
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.engine.work import Outcome, Task
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.monitor.drift.comparison import Departure, departures, edited
from wiccap_scrapy.monitor.drift.fresh import fresh_departures, without_digits
from wiccap_scrapy.monitor.drift.keeping import Normal, filled_up, forget_failed, keep, read_normal
from wiccap_scrapy.monitor.drift.profile import Profile
from wiccap_scrapy.monitor.drift.profiler import Profiler
from wiccap_scrapy.monitor.drift.samples import Sampler
from wiccap_scrapy.monitor.drift.store import BadState, Shelf, store_path
from wiccap_scrapy.output.outages import FetchCounts
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem

_WAYS_OUT = "Set WDM_STATE_DIR to a folder of your own, or WDM_DRIFT_ENABLED=False."


class Baseline(NamedTuple):
    """The last good run, if there is one, or why it can't be read."""

    normal: Normal | None = None
    trouble: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "Baseline":
        try:
            return cls(read_normal(folder))
        except OSError as error:
            return cls(trouble=f"Can't read {store_path(folder)}: {error.strerror or error}.")
        except BadState as error:
            raise BadUsage(str(error)) from None


class DriftCheck:
    """Listens to a run from the moment that it is made."""

    def __init__(self, run: Run, baseline: Baseline) -> None:
        job, journal = run.job, run.journal
        assert job.drift
        self._job, self._config, self._folder = job, job.drift, job.state_folder
        self._plan, self._mask = job.plan, job.secrets.mask
        self._normal, self._trouble = baseline
        name = RunName.of(journal)
        is_unnamed = isinstance(journal, Journal) and not journal.about  # No other process can take it up.
        self._run_id = None if is_unnamed else name.id
        # A worker that comes late finds its own run kept as the normal one.
        self._is_repeat = bool(name.may_be_finished and self._normal and self._normal.run == name.id)
        self._is_whole = not (job.arguments.get("select") or job.plan.query)
        self._sampler = Sampler(job.plan, job.secrets.mask_page)
        self._profiler = Profiler(job.plan)
        self.watching = self._profiler.watching
        self._fresh = Profiler(job.plan) if job.is_incremental else None  # Of the pages that this process read.
        self._profile: Profile | None = None
        self.failures: list[Problem] = []
        self._warnings: list[str] = []
        run.listeners.append(self)

    def see(self, task: Task, page: Page, outcome: Outcome) -> None:
        self._sampler.offer(task, page, outcome)
        if self._fresh:
            self._fresh.add_page(outcome.rows)

    def judge(self) -> None:
        """Compares the run with the last good one. Call it when the run has read all its rows."""
        profiler = self._profiler
        self._profile = profiler.profile()
        if self._normal and not self._is_repeat:
            normal, unseen = self._normal.profile, profiler.skipped() | self._ignored()
            found = departures(self._plan, normal, self._profile, self._config.limits, unseen, profiler.cut_short())
            found += self._among_fresh(normal, self._profile, unseen | {each.node.path for each in found})
            self.failures = [
                self._plan.problem(Code.DRIFTED, node, self._mask(url), self._mask(what)) for node, url, what in found
            ]
            if paths := edited(normal, self._profile):
                self._warnings.append(f"Edited since the last good run, and not checked for drift: {', '.join(paths)}")

    def _among_fresh(self, normal: Profile, whole: Profile, unseen: set[str]) -> list[Departure]:
        if not self._fresh:
            return []
        fresh = self._fresh.profile()
        found = list(fresh_departures(self._plan, normal, fresh, self._config.limits, unseen))
        for node, _, _ in found:  # The whole run's sample may lack them, and then accepting it would not help.
            profile = whole.nodes[node.path]
            profile.values = [*profile.values, *without_digits(fresh.nodes[node.path])[:1]]
        return found

    def outages(self, fetches: FetchCounts) -> list[Problem]:
        """Returns the further departures that there are when failed fetches count as misses. Call it after `judge`."""
        if not (self._normal and self._profile) or self._is_repeat or not fetches.failed_paths():
            return []
        nodes = dict(self._profile.nodes)
        for path, lost in fetches.lost_items().items():
            nodes[path] = replace(nodes[path], tried=nodes[path].tried + lost, pages=nodes[path].pages + lost)
        unseen = (nodes.keys() - fetches.failed_paths()) | self._profiler.skipped() | self._ignored()
        unseen |= {str(failure.node) for failure in self.failures}
        found = departures(self._plan, self._normal.profile, Profile(nodes), self._config.limits, unseen)
        return [self._plan.problem(Code.OUTAGE, node, self._mask(url), self._mask(what)) for node, url, what in found]

    def advice(self) -> list[str]:
        line = self._command_line()
        steps = [f"If the site has changed: wiccap repair {line}", f"If the data is right: wiccap accept {line}"]
        return steps if self.failures else []

    def conclude(self, is_good: bool) -> list[Problem]:
        """Returns warnings. The run's data is no worse for a state that can't be kept, so that is not a failure."""
        if self._trouble:
            message = f"{self._trouble} This run was not checked for drift. {_WAYS_OUT}"
            return [Problem(Code.DRIFT_NOT_CHECKED, message)]
        try:
            self._keep(is_good)
        except (OSError, BadState) as error:
            reason = getattr(error, "strerror", None) or error
            self._warnings.append(
                f"Can't write {store_path(self._folder)}: {reason}. Drift checks will not know of this run. {_WAYS_OUT}"
            )
        return [Problem(Code.DRIFT_NOT_CHECKED, message) for message in self._warnings]

    def _keep(self, is_good: bool) -> None:
        profile, normal = self._profile, self._normal
        last = normal.profile if normal else Profile()
        if profile is None:
            if self._run_id:
                self._put("unfinished", last)
        elif self.failures:
            seen = profile.nodes.keys() - self._profiler.skipped()
            self._put("failed", profile if self._is_whole else profile.over(last, seen))
        elif is_good and self._is_whole:
            self._put("normal", profile.after(last))
        else:
            forget_failed(self._folder)

    def _put(self, shelf: Shelf, profile: Profile) -> None:
        about = {
            "run": self._run_id,
            "finished": datetime.now(UTC).isoformat(" ", "seconds"),
            "stand_ins": dict(self._plan.secrets),
            "departures": [str(failure) for failure in self.failures],
            "profile": None if shelf == "unfinished" else profile.to_json(),
        }
        pages = self._sampler.pages()
        if self._job.is_incremental and shelf == "normal":
            pages = filled_up(self._folder, dict(self._plan.secrets), pages)
        keep(self._folder, shelf, about, pages, set(profile.nodes))

    def _ignored(self) -> set[str]:
        """Returns the paths that WDM_DRIFT_IGNORE names. A pattern may match none, as it may be for another rule."""
        paths = [node.path for node in self._plan.nodes]
        return {path for pattern in self._config.ignored for path in paths if fnmatchcase(path, pattern)}

    def _command_line(self) -> str:
        """Returns the arguments with which `wiccap repair` and `wiccap accept` find this state."""
        defaults = {param.name: param.default or "" for param in self._plan.rule.params} | {"start_url": ""}
        defaults.setdefault("start_urls", "")
        words = [self._plan.rule.origin]
        for name, default in defaults.items():
            if (value := self._job.arguments.get(name, default)) != default:
                words += ["-a", f"{name}={value}"]
        if state_dir := self._job.config.state_dir:
            words += ["-s", f"WDM_STATE_DIR={state_dir}"]
        return shlex.join(words)
