"""Runs `wiccap` and `scrapy` as users do, and reads what a crawl left."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support import forking

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
QUICK = ("-s", "AUTOTHROTTLE_ENABLED=False", "-s", "RETRY_ENABLED=False")


def warm(program):
    """The start of a command line that forks `wiccap` or `scrapy` from a server that has imported the libraries.

    The process has its own folder, environment, streams and exit code. A test of start-up, of imports, of process ids
    or limits, or of any signal but SIGINT, SIGTERM and SIGKILL needs a `cold` start instead.
    """
    return forking.launcher(BIN / program)


def start(program, *arguments, cold=False, **options):
    """Starts `wiccap` or `scrapy` in the background. The options are those of `subprocess.Popen`."""
    if cold:
        return subprocess.Popen([BIN / program, *map(str, arguments)], **options)
    return forking.Client([*warm(program), *map(str, arguments)], **options)


def command(program, *arguments, cwd, env=None, timeout=120, cold=False):
    """Runs `wiccap` or `scrapy` from this environment to its end. With `cold`, it is a new Python and not a fork."""
    environment = {**os.environ, "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", **(env or {})}
    beginning = [BIN / program] if cold else warm(program)
    line = [*beginning, *map(str, arguments)]
    return subprocess.run(line, cwd=cwd, env=environment, capture_output=True, text=True, timeout=timeout, check=False)


@dataclass
class Crawl:
    code: int
    log: str
    folder: Path

    @property
    def tree(self):
        """The content of the root, from the finished file or else the partial one."""
        finished, partial = self.folder / "out.json", self.folder / "out.partial.json"
        assert finished.exists() or partial.exists(), self.log
        return next(iter(json.loads((partial if partial.exists() else finished).read_text()).values()))

    @property
    def errors(self):
        return list(errors_in(self.tree))


def errors_in(value):
    if isinstance(value, dict):
        yield from value.get("_errors", ())
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from errors_in(entry)
