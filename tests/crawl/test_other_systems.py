"""What can be shown about Windows and macOS from here."""

import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from support import REPOSITORY
from wiccap_scrapy.cli import schedule
from wiccap_scrapy.crawl.browser.program import find_chromium

# The libraries have their own code for Windows, so they are imported first, and only our modules go without.
IMPORT_WITHOUT_UNIX = """
import importlib, os, pkgutil, select, signal, socket, sys, time, wiccap_scrapy

names = [module.name for module in pkgutil.walk_packages(wiccap_scrapy.__path__, "wiccap_scrapy.")]
names = [name for name in names if not name.endswith("__main__")]
for name in names:
    importlib.import_module(name)
for name in ["wiccap_scrapy", *names]:
    del sys.modules[name]
sys.modules.update(dict.fromkeys("fcntl grp posix pty pwd resource syslog termios tty".split()))
for module, missing in {
    os: "chown fchmod fork geteuid getpgid getuid killpg mkfifo nice O_DIRECTORY O_NOFOLLOW O_NONBLOCK setsid statvfs uname",
    signal: "alarm pause setitimer SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 SIGUSR2",
    select: "poll",
    socket: "AF_UNIX",
    time: "tzset",
}.items():
    for name in missing.split():
        delattr(module, name)
for name in names:
    importlib.import_module(name)
print(*names)
"""


def test_every_module_imports_without_what_only_unix_has():
    done = subprocess.run([sys.executable, "-c", IMPORT_WITHOUT_UNIX], capture_output=True, text=True, check=False)
    assert "wiccap_scrapy.cli.history" in done.stdout.split(), done.stderr


def test_on_windows_a_schedule_is_checked_but_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "CAN_RUN_JOBS", False)
    file = tmp_path / "jobs.toml"
    file.write_text(f'[jobs.news]\nrule = "{REPOSITORY}/rules/bbc.xml"\ncron = "0 3 * * *"\n')
    checked, run = (CliRunner().invoke(schedule.app, [str(file), *flags]) for flags in (["--check"], ["--run", "news"]))
    assert (checked.exit_code, run.exit_code, "Task Scheduler" in run.output) == (0, 2, True), checked.output


@pytest.mark.parametrize(
    ("system", "place"),
    [
        ("linux", ".cache/ms-playwright/chromium-1260/chrome-linux64/chrome"),
        ("darwin", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "Library/Caches/ms-playwright/chromium-1260/chrome-mac-arm64/Chrome.app/Contents/MacOS/Chrome"),
        ("win32", "Programs/Google/Chrome/Application/chrome.exe"),
        ("win32", "AppData/Local/ms-playwright/chromium-1260/chrome-win64/chrome.exe"),
    ],
)
def test_the_browser_is_found_where_it_is_installed(tmp_path, monkeypatch, system, place):
    for name in ("XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "Programs"))
    monkeypatch.setattr(sys, "platform", system)
    # The real one would call Windows.
    monkeypatch.setattr(
        shutil, "which", lambda name: name if name == str(tmp_path / place) and (tmp_path / place).exists() else None
    )
    assert find_chromium(None) is None
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch()
    assert find_chromium(None) == str(tmp_path / place)


def test_pages_render_with_the_browser_in_a_loop_of_its_own_as_on_windows(serve, crawl, require):
    require(shutil.which("chromium"), "chromium")
    site = serve(
        {
            "/": "<li><a href=1>x</a><li><a href=2>y</a>",
            "*": "<script>document.write('<h1>' + location.pathname)</script>",
        }
    )
    record = '<Record Name="R" Css="li"><Item Name="v" Follow="a" Render="True" Css="h1"/></Record>'
    rule = f'<Wiccap Name="T" Url="{site.url}/"><Region Name="All">{record}</Region></Wiccap>'
    run = crawl(rule, "-s_PLAYWRIGHT_THREADED_LOOP=True")
    assert (run.code, run.tree) == (0, {"All": [{"v": "/1"}, {"v": "/2"}]}), run.log
