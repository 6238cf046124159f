"""The start addresses of a run that has many. They wait on disk, and become tasks as the run goes on."""

import hashlib
import re
import sqlite3
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ada_url import check_url

from wiccap_scrapy.crawl.start_file import Entry, read_start_file
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import NoPage, SessionPlace, Slot, Task, below
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.headers import is_credential
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.model import Rule

MAX_CREDENTIALS = 1000  # Each is looked for in every message.
AHEAD = 1000  # How many start tasks the journal holds at a time.

_INVISIBLE = "\ufeff\u200b\u200e\u200f"
_SCHEME = re.compile(r"https?://", re.IGNORECASE)


class StartList:
    """Start addresses in their order, each once. One that is malformed keeps its place, with what is wrong."""

    def __init__(self, entries: Iterable[Entry], name: str) -> None:
        self.name = name
        self.count = self.repeats = 0
        self.hosts: dict[str, int] = {}  # Each with the position of its first address.
        self.credentials: set[str] = set()
        self._hash = hashlib.blake2b(digest_size=12)
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE TABLE starts (position INTEGER PRIMARY KEY, url TEXT UNIQUE, problem TEXT)")
        for entry in entries:
            self._add(entry)
        if not self.hosts:
            first = self.entry(0)[1] if self.count else "Give one a line, as in https://shop.example/."
            raise BadUsage(f"start_urls={name} has no address that can be fetched. {first}")

    @classmethod
    def of(cls, given: Any, name: str) -> "StartList":
        """Reads a file, or takes the addresses of an iterable, which then goes by `name`. Raises BadUsage."""
        if not isinstance(given, str | Path):
            return cls((Entry(str(url), f"Entry {number} of {name}") for number, url in enumerate(given, 1)), name)
        if _SCHEME.match(str(given)):
            raise BadUsage("start_urls names a local file of addresses. For one address, use start_url.")
        path = Path(str(given).strip()).expanduser()
        return cls(read_start_file(path), str(path))

    @property
    def digest(self) -> str:
        """Tells the addresses and their order, whatever the file's name and form."""
        return self._hash.hexdigest()

    def first_on(self, host: str) -> str:
        return self.entry(self.hosts[host])[0]

    def task(self, plan: Plan, position: int) -> Task:
        url, problem = self.entry(position)
        address = below(b"", position)
        session = SessionPlace((address.hex(),), address.hex(), None, opens=True) if plan.start.session else None
        # With no URL, no request is made.
        return Task(plan.start._replace(url="" if problem else url, session=session), (Slot(address, 0, 1),))

    def tasks_after(self, plan: Plan, task: Task) -> list[Task]:
        """Returns the start tasks that take the place of this one. So the journal always holds the lowest ones."""
        position = int.from_bytes(task.address)
        positions = range(position + AHEAD if position else 1, min(position + AHEAD + 1, self.count))
        return [self.task(plan, each) for each in positions]

    def refused(self, task: Task) -> tuple[Task, NoPage]:
        """Returns the task of a malformed address with that text for its URL, and what is wrong with it."""
        url, problem = self.entry(int.from_bytes(task.address))
        return task._replace(fetch=task.fetch._replace(url=url)), NoPage(problem, code=Code.INVALID_LINK)

    def entry(self, position: int) -> tuple[str, str | None]:
        """Returns an address, and what is wrong with it, if anything."""
        url, problem = self._db.execute("SELECT url, problem FROM starts WHERE position = ?", (position,)).fetchone()
        return url or "", problem

    def _add(self, entry: Entry) -> None:
        url = entry.text.strip().strip(_INVISIBLE).strip()
        problem = entry.problem or _problem_with(url)
        row = (self.count, url or None, problem and f"{entry.place} {problem}")
        if not self._db.execute("INSERT OR IGNORE INTO starts VALUES (?, ?, ?)", row).rowcount:
            self.repeats += 1
            return
        self._hash.update(f"{url}\n".encode())
        if not problem:
            self.hosts.setdefault(host_of(url) or "", self.count)
        self.count += 1
        if "@" in url or "=" in url:
            self.credentials.update(credentials_in(url))
        if len(self.credentials) > MAX_CREDENTIALS:
            raise BadUsage(
                f"start_urls={self.name} holds more than {MAX_CREDENTIALS:,} different passwords and tokens, which is "
                "too many to keep out of logs and outputs. Split the list."
            )


def compile_for_starts(
    rule: Rule,
    params: Mapping[str, str],
    arguments: Mapping[str, Any],
    starts: StartList | None,
    stand_ins: Mapping[str, str] | None = None,
) -> Plan:
    """Compiles a rule for a run's arguments and, if it has many start addresses, for all their hosts."""
    start_url, select, where = (arguments.get(name) for name in ("start_url", "select", "where"))
    if starts is None:
        return compile_rule(rule, params, start_url, select, where, stand_ins)
    plan = compile_rule(rule, params, _home(compile_rule(rule, params), starts), select, where, stand_ins)
    plan.root.has_many_starts = True
    boundary = replace(plan.boundary, hosts=plan.boundary.hosts.union(starts.hosts))
    return replace(plan, boundary=boundary, further_hosts=plan.further_hosts.union(starts.hosts))


def _home(plan: Plan, starts: StartList) -> str:
    """Returns the address whose site gets the login and the secrets. The list's order must not choose among sites."""
    own_host = host_of(plan.start.url)
    if own_host in starts.hosts:
        return starts.first_on(own_host)
    has_secrets = plan.rule.login or plan.secrets or any(is_credential(*header) for header in plan.headers)
    if len(starts.hosts) == 1 or not has_secrets:
        return starts.first_on(next(iter(starts.hosts)))
    if own_host:
        return plan.start.url
    raise BadUsage(
        f"start_urls={starts.name} has several hosts, and {plan.rule.origin} does not say which of them its login "
        "and secrets are for. Give <Wiccap> a Url on that site."
    )


def _problem_with(url: str) -> str | None:
    if not url:
        return "has no address."
    if not _SCHEME.match(url):
        return "is not a web address. Start it with https:// or http://."
    if "\ufffd" in url:
        return "has a character that is not UTF-8. Save the file as UTF-8."
    if re.search(r"\shttps?://", url):
        return "has several addresses. Give one a line."
    if "@" in re.split("[/?#]", url)[2]:
        return "has a user name before its host, which can't be sent. Use a <Login> or an Authorization <Header>."
    return None if host_of(url) and check_url(url) else "is not a valid address. Check its host and its port."
