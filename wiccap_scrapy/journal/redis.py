"""A journal in Redis, which several workers share. A task is leased, and comes back if its worker falls silent."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from secrets import token_hex
from typing import Any

from wiccap_scrapy.engine.work import Outcome, Row, Task
from wiccap_scrapy.journal import redis_scripts as scripts
from wiccap_scrapy.journal.protocol import SessionChanges
from wiccap_scrapy.journal.redis_link import JournalLost, RedisLink

_BATCH = 500
_RENEWALS_PER_LEASE = 3
_UNKNOWN = -1


class RedisJournal:
    """One worker's view of a run. `pending` and `frontier` are as of the last reply, so the frontier errs low."""

    def __init__(
        self, first: Task, link: RedisLink, name: str, about: Mapping[str, Any], lease: float, expiry: float
    ) -> None:
        """Starts the run, or joins it and gets the `about` that it began with. Times are in seconds."""
        self.link = link
        self.prefix = f"wdm:{{{name}}}:"
        self.pending = 0
        self.held: set[str] = set()
        self._keys = [self.prefix + key for key in scripts.KEYS]
        self._lease, self._expiry = lease, expiry
        self.run_id = token_hex(8)
        self._worker = f"worker {self.run_id}"
        self._settled = 0
        self._frontier: bytes | None = b""
        self._read_up_to = b"-"
        self._renewed = time.monotonic()
        self.keeps_sessions = True
        self.session_news: SessionChanges = {}
        self._session_changes: SessionChanges = {}
        self._sessions: SessionChanges = {}  # What Redis holds of them, if its version is still this:
        self._sessions_version = 0
        run_id, agreed, worked_at = self._call(scripts.JOIN, first.address.hex(), first.to_json(), json.dumps(about))
        with self._reading():
            self.run_id, self.about, self.worked_at = run_id.decode(), dict(json.loads(agreed)), int(worked_at)
        self.take(0)  # For the cookies, which a login may need.

    def __contains__(self, mark: object) -> bool:
        try:
            return bool(self._call(scripts.HAS_VISITED, str(mark)))
        except JournalLost:
            return False  # Nothing can come of the answer, as `settle` will raise.

    def take(self, count: int) -> list[Task]:
        if self._session_changes:  # Their task was given back.
            self._session_changes, self._sessions_version = {}, _UNKNOWN
        leased, version, sessions = self._call(scripts.TAKE, max(count, 0), self._sessions_version)
        with self._reading():
            if sessions is not None:
                self._note_sessions(version, [text.decode() for text in sessions])
            # A worker that was held up can be given its own lapsed leases.
            tasks = [task for task in map(Task.from_json, leased) if task.address.hex() not in self.held]
        self.held.update(task.address.hex() for task in tasks)
        return tasks

    def store_sessions(self, changes: SessionChanges) -> None:
        self._session_changes |= changes
        for key, value in changes.items():
            self.session_news.pop(key, None)
            self._sessions[key] = value
            if value is None:
                del self._sessions[key]

    def _note_sessions(self, version: int, keys_and_values: list[str]) -> None:
        stored: SessionChanges = dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))
        self.session_news |= dict.fromkeys(self._sessions.keys() - stored.keys())
        self.session_news |= dict(stored.items() - self._sessions.items())
        self._sessions, self._sessions_version = stored, version

    def renew(self) -> None:
        """Extends this worker's leases. Call it often: it goes to Redis only when they need it."""
        if time.monotonic() - self._renewed > self._lease / _RENEWALS_PER_LEASE:
            self._renewed = time.monotonic()
            if self.held:
                self._call(scripts.RENEW, *self.held)

    def release(self, addresses: Iterable[str]) -> None:
        """Gives tasks back, so that nobody has to wait for their leases to end."""
        if given := self.held.intersection(addresses):
            self.held -= given
            self._call(scripts.RELEASE, *given)

    def settle(self, task: Task, outcome: Outcome, kept: Iterable[Task] = ()) -> bool:
        """Ends a task as any journal does, and leases the children in `kept` to this worker at once."""
        own = {child.address.hex() for child in kept}
        rows = [(row.address.hex(), json.dumps([row.kind, row.node, row.data])) for row in outcome.rows]
        children = [(child.address.hex(), child.to_json(), child.address.hex() in own) for child in outcome.tasks]
        self.held.discard(task.address.hex())
        changes, self._session_changes = self._session_changes, {}
        content = json.dumps([rows, outcome.visits, children, changes])
        is_first = bool(self._call(scripts.SETTLE, task.address.hex(), content))
        if changes:  # If another worker has changed them too, the version in Redis is higher still.
            is_known = is_first and self._sessions_version != _UNKNOWN
            self._sessions_version = self._sessions_version + 1 if is_known else _UNKNOWN
        if is_first:
            self.held |= own
        return is_first

    def frontier(self) -> bytes | None:
        return self._frontier

    def final_rows(self, frontier: bytes | None) -> Iterator[Row]:
        """Yields the rows below the frontier. Each worker is given every row."""
        limit = "+" if frontier is None else f"({frontier.hex()}"
        while True:
            batch = self._call(scripts.READ, self._read_up_to, limit, _BATCH)
            with self._reading():
                rows = list(map(_row, batch))
            for entry, row in zip(batch, rows, strict=True):
                self._read_up_to = b"(" + entry.partition(b"[")[0] + b"~"
                yield row
                self.renew()  # A worker that joins late may have much to catch up on.
            if len(batch) < _BATCH:
                return

    def close(self) -> None:
        self.link.patience = 0
        with suppress(JournalLost):  # The leases then lapse.
            self.release(self.held)
        self.link.server.close()

    def _call(self, source: str, *arguments: str | bytes | int) -> Any:
        common = (self.run_id, self._worker, self._settled, round(self._lease * 1000), round(self._expiry * 1000))
        reply = self.link.run(source, self._keys, (*common, *arguments))
        with self._reading():
            self.pending, self._settled, lowest, value = reply
            self._frontier = None if lowest is None else bytes.fromhex(lowest.decode())
        return value

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError):
            self.link.failure = f"Something else has written to the keys {self.prefix}* in Redis. Use another run name."
            raise JournalLost(self.link.failure) from None


def _row(entry: bytes) -> Row:
    place, bracket, content = entry.partition(b"[")
    return Row(bytes.fromhex(place.partition(b" ")[0].decode()), *json.loads(bracket + content))
