"""Reads a saved site from its folder, and nothing from outside it."""

import mimetypes
from collections.abc import Iterable, Sequence
from os.path import isdir, isfile, realpath
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from w3lib.url import file_uri_to_path

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, Page, PageError, too_large
from wiccap_scrapy.problems import Code

NO_SUCH_FILE = NoPage("There is no such file in the saved site.", 404, Code.HTTP_STATUS)
NO_POST = NoPage("A saved site can't answer a POST. Crawl the live site with start_url.", code=Code.REQUEST_REFUSED)


class Asset(NamedTuple):
    """A file or a response that has not been read as a page."""

    url: str
    content_type: str
    body: bytes


def saved_file(address: str) -> tuple[Path, SplitResult]:
    """Returns the file that a URL stands for, which need not exist, and the URL that its links are relative to."""
    path, url = Path(file_uri_to_path(address)), urlsplit(address)
    # Unlike Path's methods, those of os.path don't raise for an over-long name or a loop of symlinks.
    if isdir(path):  # noqa: PTH112
        path, url = path / "index.html", url._replace(path=url.path.rstrip("/") + "/")
    # wget keeps a page's query in its file name.
    with_query = Path(f"{path}?{unquote(url.query)}")
    return Path(realpath(with_query if url.query and isfile(with_query) else path)), url  # noqa: PTH113


class SavedSite:
    """The page source for one folder, which `root` names by its file: URL. A `max_bytes` of 0 is no limit."""

    def __init__(self, root: str, max_bytes: int = MAX_PAGE_BYTES) -> None:
        self.root = root
        self.folder = Path(file_uri_to_path(root)).resolve()
        self.max_bytes = max_bytes

    def holds(self, url: str) -> bool:
        """Whether the URL lies inside the folder once symlinks are followed. The file need not exist."""
        try:
            return not urlsplit(url).netloc and saved_file(url)[0].is_relative_to(self.folder)
        except ValueError:  # A null byte, or a broken host.
            return False

    def read(self, url: str) -> Asset | NoPage:
        """Returns the file that the URL stands for, under the URL that its links are relative to."""
        if "\0" in file_uri_to_path(url):
            return NO_SUCH_FILE
        if not self.holds(url):
            return NoPage(f"The link leads out of the saved site's folder, {self.folder}.", code=Code.REQUEST_REFUSED)
        path, base = saved_file(url)
        if not isfile(path):  # noqa: PTH113
            return NO_SUCH_FILE
        try:
            if 0 < self.max_bytes < path.stat().st_size:
                return NoPage(too_large(self.max_bytes), code=Code.PAGE_TOO_LARGE)
            return Asset(base.geturl(), mimetypes.guess_type(path)[0] or "", path.read_bytes())
        except OSError as error:
            return NoPage(f"The file can't be read: {error.strerror}.")

    def page(self, fetch: Fetch) -> Page | NoPage:
        if fetch.body is not None:
            return NO_POST
        file = self.read(fetch.url)
        if isinstance(file, NoPage):
            return file
        try:
            return Page.from_bytes(file.url, file.body, file.content_type, self.root, self.max_bytes)
        except PageError as error:
            return NoPage(str(error), code=error.code)

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        return [self.page(fetch) for fetch in fetches]


class SavedSites:
    """The page source for several folders, or none. A POST or a URL elsewhere is left unfetched, with no reason."""

    def __init__(self, roots: Iterable[str] = ()) -> None:
        self._sites = [SavedSite(root) for root in sorted(roots)]

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        return [self._page(fetch) for fetch in fetches]

    def _page(self, fetch: Fetch) -> Page | NoPage:
        site = next((site for site in self._sites if fetch.url.startswith(site.root)), None)
        if site is None or fetch.body is not None:
            return NoPage()
        page = site.page(fetch)
        if page == NO_SUCH_FILE:
            return NoPage(f"There is no file {file_uri_to_path(fetch.url)} .")
        return page
