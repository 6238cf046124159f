"""The forms in which a page may be given: HTML, a file, a URL or a Scrapy response."""

import mimetypes
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, Page, PageError
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.problems import Code

_WEB = ("http://", "https://")
_MARKUP_OR_JSON = re.compile(r"<|\A[\s\ufeff]*[\[{]")


@runtime_checkable
class Response(Protocol):
    """What is read of a Scrapy response."""

    @property
    def url(self) -> str: ...
    @property
    def status(self) -> int: ...
    @property
    def headers(self) -> Any: ...
    @property
    def body(self) -> bytes: ...


AnyPage: TypeAlias = str | bytes | os.PathLike[str] | Response
Source: TypeAlias = Path | str | Page  # A saved page, an http(s) URL, or a page that is at hand.


def page_source(argument: str, folders: Sequence[Path] = (Path(),)) -> Path | str:
    """The URL or the saved page that an argument names. A relative path is looked for in each of `folders`."""
    if argument.lower().startswith(_WEB):
        if not host_of(argument):
            raise BadUsage(f"{argument} is not a valid URL. Write it as in https://shop.example/.")
        return argument
    name = url2pathname(urlsplit(argument).path) if argument.lower().startswith("file://") else argument
    # Unlike Path's methods, those of os.path don't raise for an over-long name.
    paths = (folder / name for folder in folders)
    pages = (path / "index.html" if os.path.isdir(path) else path for path in paths)  # noqa: PTH112
    page = next(filter(os.path.exists, pages), None)
    if page is None:
        raise BadUsage(
            f"There is no page {argument}. Give the path of a saved page, or a URL that starts with http(s)://."
        )
    return page


def source_of(given: AnyPage, number: int = 1, url: str | None = None) -> Source:
    """Returns the source of a page that a program gave. HTML with no `url` is taken for a file with this number."""
    if isinstance(given, str) and not _MARKUP_OR_JSON.search(given):
        if not given.strip().lower().startswith(_WEB):
            raise BadUsage(
                f"{clipped(given, 60)!r} is neither HTML nor a URL. Give a saved page as a Path, and start a URL with "
                "https://."
            )
        return page_source(given.strip())
    if isinstance(given, os.PathLike):
        path = Path(page_source(os.fspath(given)))
        if not url:
            return path
        given = path
    page = page_of(given, url, f"file:///page-{number}")
    if isinstance(page, NoPage):
        raise BadUsage(f"Can't read page {number}: {page.reason}")
    return page


def several(given: AnyPage | Iterable[AnyPage]) -> list[AnyPage]:
    """Returns the pages as a list. One page may stand alone."""
    is_one = isinstance(given, str | bytes | os.PathLike | Response) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)  # type: ignore[list-item, arg-type]


def page_of(given: AnyPage, url: str | None, usual_url: str) -> Page | NoPage:
    """Reads a page that is at hand. Its address is `url`, or else a response's own, or else `usual_url`."""
    try:
        if isinstance(given, str):
            return Page(url or usual_url, given)
        if isinstance(given, bytes | bytearray):
            return Page.from_bytes(url or usual_url, bytes(given))
        if isinstance(given, os.PathLike):
            return read_page(Path(given), url or (usual_url if usual_url.startswith(_WEB) else None))
        if isinstance(given, Response):
            return _from_response(given, url or given.url)
    except PageError as error:
        return NoPage(str(error), code=error.code)
    raise BadUsage(
        f"The page is of type {type(given).__name__}. Give HTML as text or bytes, a Path, or a Scrapy response."
    )


def read_page(path: Path, url: str | None = None) -> Page:
    """Reads a saved page. With no `url`, its folder is the root of its site. Raises BadUsage or PageError."""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PAGE_BYTES + 1)
    except OSError as error:
        raise BadUsage(f"Can't read the page {path}: {error.strerror}. Give the path of a saved page.") from None
    own_url = path.resolve().as_uri()
    site_root = None if url else own_url.rpartition("/")[0] + "/"
    return Page.from_bytes(url or own_url, body, mimetypes.guess_type(path)[0] or "", site_root)


def address_of(source: Source) -> str | None:
    """Returns the http(s) URL of a page, if it is known."""
    url = source.url if isinstance(source, Page) else source
    return url if isinstance(url, str) and url.lower().startswith(_WEB) else None


def _from_response(response: Response, url: str) -> Page | NoPage:
    if not 200 <= response.status < 300:
        return NoPage(f"HTTP {response.status}", response.status, Code.HTTP_STATUS)
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
    if encoding := getattr(response, "encoding", None):  # A middleware may have set it, against the header.
        content_type = f"{content_type.partition(';')[0]}; charset={encoding}"
    return Page.from_bytes(url, response.body, content_type)
