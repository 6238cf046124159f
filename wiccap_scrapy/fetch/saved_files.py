"""Which file of a saved site a URL stands for."""

from os.path import isdir, isfile, realpath
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from w3lib.url import file_uri_to_path


def saved_file(address: str) -> tuple[Path, SplitResult]:
    """The file, which need not exist, and the URL that its links are relative to."""
    path, url = Path(file_uri_to_path(address)), urlsplit(address)
    # Unlike Path's methods, those of os.path don't raise for an over-long name or a loop of symlinks.
    if isdir(path):  # noqa: PTH112
        path, url = path / "index.html", url._replace(path=url.path.rstrip("/") + "/")
    # wget keeps a page's query in its file name.
    with_query = Path(f"{path}?{unquote(url.query)}")
    return Path(realpath(with_query if url.query and isfile(with_query) else path)), url  # noqa: PTH113
