"""Where Chromium is installed."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

_ON_PATH = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_MAC_APPS = ("Chromium", "Google Chrome")
_WINDOWS_FOLDERS = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
_IN_A_DOWNLOAD = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe")


def find_chromium(named: str | None) -> str | None:
    """Returns the program that the user named, or else the first Chromium or Chrome that is installed."""
    candidates = [os.path.expanduser(named)] if named else _usual_places()  # noqa: PTH111 (Path drops a leading ./)
    return next(filter(None, (shutil.which(str(candidate)) for candidate in candidates)), None)


def _usual_places() -> Iterator[str | Path]:
    yield from _ON_PATH
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises for a user who has none)
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), home / "Applications"):
            yield from (folder / f"{name}.app/Contents/MacOS/{name}" for name in _MAC_APPS)
        cache = home / "Library/Caches"
    elif sys.platform == "win32":
        for folder in filter(None, map(os.environ.get, _WINDOWS_FOLDERS)):
            yield from (Path(folder, name, "Application/chrome.exe") for name in ("Chromium", "Google/Chrome"))
        cache = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    # What `playwright install chromium` downloads, newest first.
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or cache / "ms-playwright")
    for pattern in _IN_A_DOWNLOAD:
        yield from sorted(downloads.glob(f"chromium-*/{pattern}"), reverse=True)
