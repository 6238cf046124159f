"""The test crawl: a real run of the rule as it stands, saved or not."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import Any

from wiccap_scrapy.crawl.live.child import Background, ChildCall
from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT, Counts, Ending, guarded
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.errors import WiccapError
from wiccap_scrapy.output.writers import partial_path
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.editing.preview import cut_short
from wiccap_scrapy.wizard.files import Version
from wiccap_scrapy.wizard.pages import PageStore
from wiccap_scrapy.wizard.saved import may_read

_IDLE: dict[str, Any] = {
    **Counts()._asdict(),
    "status": "idle",
    "seconds": 0,
    "summary": "",
    "has_data": False,
    "tree": None,
    "outdated": False,
}

_SECONDS_TO_STOP = 30
_SHOWN_ENTRIES = 50
_SHOWN_PROBLEMS = 20


class Crawl:
    """One run, with its files in a temporary folder."""

    def __init__(self, version: Version, store: PageStore, max_pages: int) -> None:
        self.rule = rule = version.draft.rule
        self.document = version.document
        plan = compile_rule(rule)
        if not plan.start.url:
            raise EditError("The rule has no start page. Type one in the address bar first.")
        if plan.boundary.site_root and not may_read(plan.boundary.site_root, store.folder):
            raise EditError(f"The saved site is outside the working folder, {store.folder}. Use `wiccap run` for it.")
        self.name = rule.path.stem if rule.path else rule.name
        self._scratch = TemporaryDirectory(prefix="wiccap-crawl-")
        self._folder = folder = Path(self._scratch.name)
        settings = guarded(store.connection.settings_for(plan), store.reach.entered) | {
            PAGE_LIMIT: max_pages,
            "FEEDS": {(folder / f"data.{kind}").as_uri(): {"format": kind} for kind in ("csv", "jsonl")},
        }
        arguments = {"rule": rule, "out": f"{folder / 'data.json'},{folder / 'data.xml'}"}
        background = Background(store.folder, store.connection.secrets.for_plan(plan))
        self._call = ChildCall(partial(_crawl, arguments, settings), background)
        self._started = time.monotonic()
        self._is_cancelled = False
        self._ending: Ending | None = None
        self._state = _IDLE | {"status": "running"}
        self._watcher = Thread(target=self._watch, name="wiccap-crawl", daemon=True)
        self._watcher.start()

    @property
    def is_running(self) -> bool:
        return bool(self._state["status"] == "running")

    def state(self) -> dict[str, Any]:
        state = self._state
        return state | {"seconds": self._seconds()} if state["status"] == "running" else state

    def data(self, extension: str) -> Path | None:
        path = self._folder / f"data.{extension}"
        return next((found for found in (partial_path(path), path) if found.exists()), None)

    def cancel(self) -> None:
        """Ends the run, which writes what it has read."""
        self._is_cancelled = True
        self._call.process.terminate()
        self._watcher.join(_SECONDS_TO_STOP)
        self._call.process.kill()
        self._watcher.join()

    def close(self) -> None:
        self._call.process.kill()
        self._watcher.join()
        self._scratch.cleanup()

    def _seconds(self) -> float:
        return round(time.monotonic() - self._started, 1)

    def _hear(self, message: Counts | Ending) -> None:
        if isinstance(message, Ending):
            self._ending = message
        else:
            self._state = self._state | message._asdict()

    def _watch(self) -> None:
        failures, tree = [], None
        try:
            self._call.result(self._hear)
        except WiccapError as error:
            failures = [] if self._is_cancelled else [Problem(Code.COMPONENT_FAILED, str(error))]
        ending = self._ending or Ending(self._is_cancelled, False, {"failed": failures}, "")
        if path := self.data("json"):
            with suppress(ValueError):
                tree = cut_short(json.loads(path.read_bytes()), _SHOWN_ENTRIES)
        outcome = {"seconds": self._seconds(), "has_data": tree is not None, "tree": tree}
        self._state = self._state | verdict_on(ending) | outcome


def _crawl(arguments: Mapping[str, Any], settings: Mapping[str, Any], send: Callable[[Any], None]) -> None:
    from wiccap_scrapy.crawl.live.limited_run import run_limited  # Only the child needs Scrapy.

    run_limited(arguments, settings, send)


def verdict_on(ending: Ending) -> dict[str, str]:
    """Returns the status and the summary of a run. Being stopped on purpose is no failure."""
    failures, errors, warnings = (ending.problems.get(label, []) for label in ("failed", "error", "warning"))
    remarks = []
    if ending.is_cancelled or ending.is_at_limit:
        # A node that has not matched yet may do so on a page that was not fetched.
        warnings = [each for each in failures if each.code is Code.NEVER_MATCHED] + warnings
        failures = [each for each in failures if each.code not in (Code.STOPPED, Code.NEVER_MATCHED)]
        cause = "was cancelled" if ending.is_cancelled else "reached its page limit"
        remarks = [f"The crawl {cause}. The data holds the Records that were finished by then."]
    for label, problems in {"failed": failures, "error": errors, "warning": warnings}.items():
        remarks += [f"{label}: {problem}" for problem in problems[:_SHOWN_PROBLEMS]]
        if len(problems) > _SHOWN_PROBLEMS:
            remarks.append(f"{label}: {len(problems) - _SHOWN_PROBLEMS:,} more like these")
    statuses = {
        "cancelled": ending.is_cancelled,
        "failed": failures,
        "incomplete": errors,
        "limited": ending.is_at_limit,
    }
    return {
        "status": next((status for status, applies in statuses.items() if applies), "done"),
        "summary": "\n".join([*remarks, "", ending.table]).strip("\n"),
    }


class Crawls:
    """Keeps the latest run, which belongs to the rule that was open when it began."""

    def __init__(self, store: PageStore) -> None:
        self._latest: Crawl | None = None
        self._store = store
        self._lock = Lock()

    def of(self, version: Version) -> Crawl | None:
        crawl = self._latest
        return crawl if crawl and crawl.document.id == version.document.id else None

    def start(self, version: Version, max_pages: int) -> None:
        with self._lock:
            if (own := self.of(version)) and own.is_running:
                raise EditError("A test crawl is running. Wait for it, or cancel it.")
            earlier, self._latest = self._latest, Crawl(version, self._store, max_pages)
            if earlier:
                earlier.close()

    def state(self, version: Version) -> dict[str, Any]:
        crawl = self.of(version)
        return crawl.state() | {"outdated": crawl.rule != version.draft.rule} if crawl else _IDLE

    def keep_only(self, version: Version) -> None:
        """Ends and drops the run of another rule, which nobody can watch or cancel any more."""
        with self._lock:
            if self._latest and not self.of(version):
                self._latest.close()
                self._latest = None

    def close(self) -> None:
        with self._lock:
            if self._latest:
                self._latest.close()
