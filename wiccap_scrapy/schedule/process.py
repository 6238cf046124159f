"""A run's processes on this machine."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.job import CrawlOptions

# The alarm ends a hung crawl whose scheduler is gone.
_WICCAP = "import signal, sys; signal.alarm(int(sys.argv.pop(1))); from wiccap_scrapy.cli import main; main()"


def flags(arguments: Mapping[str, str], settings: Mapping[str, str]) -> list[str]:
    tables = (("-a", arguments), ("-s", settings))
    return [f"{flag}{name}={value}" for flag, table in tables for name, value in table.items()]


class LocalProcess:
    poll_seconds = 0.05

    def __init__(self, run: JobRun, folder: Path, locks: list[int], longest_life: int) -> None:
        self.run, self.folder, self.locks, self.longest_life = run, folder, locks, longest_life

    def launch(self, command: list[str], output: Path) -> None:
        with output.open("ab") as log:
            # With the locks, a crawl that outlives a killed scheduler still keeps the next run out.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WICCAP, str(self.longest_life), *command],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=self.locks,
                start_new_session=True,
            )

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def interrupt(self) -> None:
        self.process.send_signal(signal.SIGINT)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


class LocalCrawl(LocalProcess):
    def start(self, options: CrawlOptions) -> None:
        arguments = dict(options.arguments)
        rule = arguments.pop("rule")
        settings = options.settings | {"WDM_RESULT_FILE": str(self.run.result_file)}
        feeds = [f"-O{feed}" for feed in options.feeds]
        self.launch(["run", *flags(arguments, settings), *feeds, "--", rule], self.run.log)

    def collect(self) -> tuple[int | None, str]:
        code = self.process.returncode
        if code == 2:
            return code, "The crawl refused its rule, arguments or settings. See its log."
        how = f"was ended by signal {-code}" if code and code < 0 else f"exited with code {code}"
        return code, f"The crawl {how}, with no result that says why. See its log."
