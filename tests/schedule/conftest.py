import json
import os
import re
import socket
import subprocess
import sys

import pytest

from support import BIN, REPOSITORY, command, wait_for
from wiccap_scrapy.schedule.history import current_runs, history_folder

RULE = '<Wiccap Name="Shop" Url="{}"><Record Name="Book" Css="li" Repetitive="True" Key="title"><Item Name="title" Css="b" Required="True"/></Record></Wiccap>'
SETTINGS = "settings = { AUTOTHROTTLE_ENABLED = false, RETRY_ENABLED = false, ROBOTSTXT_OBEY = false }\n"
# Cron's shortest period is a minute, which no test can wait for.
HURRIED = """
from datetime import timedelta
from wiccap_scrapy.cli import main
from wiccap_scrapy.schedule import cron, endpoints, runner, scrapyd, webhook
scrapyd.ScrapydCrawl.poll_seconds = 0.1
cron.Cron.next_after = lambda self, moment, zone: moment + timedelta(seconds=0.5)
runner.GRACE_SECONDS, endpoints.TIME_LIMIT, webhook._PAUSES = 1, 1, (0, 0)
main()
"""


class Desk:
    """A schedule in a folder of its own. Commands run from the folder above."""

    until = staticmethod(wait_for)

    def __init__(self, root):
        self.root, self.folder, self.started = root, root / "my jobs, 100%", []
        self.folder.mkdir()
        self.file = self.folder / "jobs.toml"

    def write(self, text, **rules):
        self.file.write_text(SETTINGS + text)
        for name, url in rules.items():
            (self.folder / f"{name}.xml").write_text(RULE.format(url))

    def wiccap(self, name, *arguments, env=None):
        return command("wiccap", name, self.file.relative_to(self.root), *arguments, cwd=self.root, env=env)

    def start(self, *arguments, hurried=False):
        program = [sys.executable, "-c", HURRIED] if hurried else [BIN / "wiccap"]
        self.started.append(subprocess.Popen([*program, "schedule", self.file, *arguments], cwd=self.root))
        return self.started[-1]

    def history(self, *arguments):
        done = self.wiccap("history", "--json", "--last", 1000, *arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def current(self):
        """What `history` prints, with no process to start."""
        return [run.shown() for run in current_runs(history_folder(self.file))]

    def stored(self, job):
        """For polling, which the command would make slow."""
        records = (json.loads(path.read_text()) for path in self.folder.glob(f".wiccap/schedules/*/{job}/*/run.json"))
        return sorted(records, key=lambda record: record["started"])

    def statuses(self, job):
        return [record["status"] for record in self.stored(job)]


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    for process in desk.started:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="session")
def documented():
    """The files that the manual shows, by the name in their first line."""
    text = (REPOSITORY / "docs/scheduling.md").read_text()
    return {match[2]: match[1] for match in re.finditer(r"```\w+\n(# (\S+)\n.*?)```", text, re.DOTALL)}


class Scrapyd:
    """A server with its default settings, apart from its port, how often it looks at its queue, and `settings`."""

    def __init__(self, folder, settings=""):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}/"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port={self.port}\npoll_interval=0.1\n{settings}")
        self.start()

    def start(self):
        log, environment = self.folder / "scrapyd.log", os.environ | {"HOME": str(self.folder)}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [BIN / "scrapyd"], cwd=self.folder, stdout=output, stderr=output, env=environment
            )
        wait_for(lambda: f"Site starting on {self.port}" in log.read_text())

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


@pytest.fixture
def stock_scrapyd(tmp_path_factory):
    server = Scrapyd(tmp_path_factory.mktemp("scrapyd"))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    """Its URL and folder. For the project `wiccap`, the package is not installed: it must come from the egg."""
    folder = tmp_path_factory.mktemp("scrapyd")
    (folder / "bare_runner.py").write_text(
        "import importlib.metadata as metadata, os, sys\n"
        "if os.environ['SCRAPY_PROJECT'] == 'wiccap':\n"
        f"    sys.path[:] = [entry for entry in sys.path if entry != {str(REPOSITORY)!r}]\n"
        "    find = metadata.Distribution.discover\n"
        "    metadata.Distribution.discover = lambda **k: (d for d in find(**k) if k.get('name') != 'wiccap-scrapy' or '.egg' in str(d._path))\n"
        "from scrapyd.runner import main\nmain()\n"
    )
    server = Scrapyd(folder, "items_dir=items\nmax_proc=2\nrunner=bare_runner\n")
    yield server.url, folder
    server.stop()
