"""The test crawl: `wiccap run` on the rule as it stands, saved or not."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread, Timer
from typing import Any

from wiccap_scrapy.crawl.live.supervised import PAGE_LIMIT, guarded, python_calling, with_component
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.output.writers import partial_path
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.rule.writer import write_rule
from wiccap_scrapy.wizard.editing.preview import cut_short
from wiccap_scrapy.wizard.pages import PageStore
from wiccap_scrapy.wizard.saved import may_read

IDLE = {"status": "idle", "pages": 0, "records": 0, "errors": 0, "seconds": 0, "summary": "", "has_data": False}

_SECONDS_TO_STOP = 3
_SHOWN_ENTRIES = 50
_SUMMARY_CHARACTERS = 20_000


class Crawl:
    """One run, with its files in a temporary folder."""

    def __init__(self, rule: Rule, store: PageStore, max_pages: int) -> None:
        plan = compile_rule(rule)
        if not plan.start.url:
            raise EditError("The rule has no start page. Type one in the address bar first.")
        if plan.boundary.site_root and not may_read(plan.boundary.site_root, store.folder):
            raise EditError(f"The saved site is outside the working folder, {store.folder}. Use `wiccap run` for it.")
        self.name = rule.path.stem if rule.path else rule.name
        self._scratch = TemporaryDirectory(prefix="wiccap-crawl-")
        self._folder = folder = Path(self._scratch.name)
        (folder / "rule.xml").write_text(write_rule(rule), encoding="utf-8")
        settings = guarded(store.connection.settings, store.reach.entered)
        settings = with_component(settings, "EXTENSIONS", "live.progress.Progress", 0) | {PAGE_LIMIT: str(max_pages)}
        arguments = [
            *("run", str(folder / "rule.xml"), "-a", f"out={folder / 'data.json'},{folder / 'data.xml'}"),
            *("-O", str(folder / "data.csv"), "-O", str(folder / "data.jsonl")),
            *(("-a", f"start_url={plan.start.url}") if plan.boundary.site_root else ()),
            *(part for name, value in settings.items() for part in ("-s", f"{name}={value}")),
        ]
        with (folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                python_calling("cli") + arguments,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=store.folder,
                env={**os.environ, **store.connection.secrets.for_plan(plan), "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
            )
        self._started = time.monotonic()
        self._is_cancelled = False
        self._state: dict[str, Any] = {**IDLE, "status": "running", "tree": None}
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
        """Scrapy gets a moment to write what it has."""
        if self._process.poll() is None:
            self._is_cancelled = True
            self._process.terminate()
            # A second signal makes it give up the requests that are under way.
            impatience = Timer(1, self._process.terminate)
            impatience.start()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
            impatience.cancel()
            self._process.kill()
        self._watcher.join()

    def close(self) -> None:
        self._process.kill()
        self._watcher.join()
        self._scratch.cleanup()

    def _seconds(self) -> float:
        return round(time.monotonic() - self._started, 1)

    def _watch(self) -> None:
        assert self._process.stdout
        has_failed = True
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # A user's component may print too.
                    counts = json.loads(line)
                    self._state = self._state | {name: counts[name] for name in ("pages", "records", "errors")}
                    has_failed = counts["has_failed"]
        code, tree = self._process.wait(), None
        if path := self.data("json"):
            with suppress(ValueError):
                tree = cut_short(json.loads(path.read_bytes()), _SHOWN_ENTRIES)
        status = "done" if code == 0 else "failed" if has_failed or tree is None else "incomplete"
        self._state = self._state | {
            "status": "cancelled" if self._is_cancelled else status,
            "seconds": self._seconds(),
            "summary": self._summary(),
            "has_data": tree is not None,
            "tree": tree,
        }

    def _summary(self) -> str:
        log = (self._folder / "log").read_text("utf-8", "replace")
        lines = (line for line in log.splitlines() if not line.startswith(f"Wrote {self._folder}"))
        return "\n".join(lines).replace(str(self._folder / "rule.xml"), "the rule")[-_SUMMARY_CHARACTERS:].strip("\n")


class Crawls:
    """Keeps the latest run."""

    def __init__(self, store: PageStore) -> None:
        self.latest: Crawl | None = None
        self._store = store
        self._lock = Lock()

    def start(self, rule: Rule, max_pages: int) -> None:
        with self._lock:
            if self.latest and self.latest.is_running:
                raise EditError("A test crawl is running. Wait for it, or cancel it.")
            earlier, self.latest = self.latest, Crawl(rule, self._store, max_pages)
            if earlier:
                earlier.close()

    def state(self) -> dict[str, Any]:
        return self.latest.state() if self.latest else {**IDLE, "tree": None}

    def close(self) -> None:
        with self._lock:
            if self.latest:
                self.latest.close()
