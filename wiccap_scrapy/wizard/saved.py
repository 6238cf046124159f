"""The saved sites that the wizard may read."""

import mimetypes
from os.path import isfile
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from w3lib.url import file_uri_to_path

from wiccap_scrapy.crawl.live.fetch_process import Asset
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.fetch.saved_files import saved_file
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, too_large
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.tree import EditError

NO_SUCH_FILE = NoPage("There is no such file in the saved site.", 404)
OUTSIDE = NoPage("The link leads out of the saved site's folder. The wizard reads saved pages only under its own.")


def is_file_url(url: str) -> bool:
    return url[:5].lower() == "file:"


def may_read(site_root: str, folder: Path) -> bool:
    path = _folder(site_root)
    return path.is_relative_to(folder) or path.is_relative_to(bundled_rules().parent / "examples")


def holds(site_root: str, url: str) -> bool:
    try:
        return not urlsplit(url).netloc and saved_file(url)[0].is_relative_to(_folder(site_root))
    except ValueError:  # A null byte, or a broken host.
        return False


def typed_file(address: str, folder: Path) -> str:
    """The URL of the saved page that the user names."""
    try:
        url = address if is_file_url(address) else (folder / Path(address).expanduser()).as_uri()
        path = saved_file(url)[0]
    except (ValueError, RuntimeError):
        raise EditError(f"{address!r} is neither a URL nor the path of a saved page.") from None
    if not may_read(urljoin(path.as_uri(), "."), folder):
        raise EditError(f"{address} is outside the working folder, {folder}. Start the wizard in a folder above it.")
    if not isfile(path):  # noqa: PTH113
        raise EditError(f"There is no page {address} in {folder}. For a live site, start the address with https://.")
    return path.as_uri()


def read_saved(url: str, site_root: str | None) -> Asset | NoPage:
    if not site_root or not holds(site_root, url):
        return OUTSIDE
    path, base = saved_file(url)
    if not isfile(path):  # noqa: PTH113
        return NO_SUCH_FILE
    try:
        if path.stat().st_size > MAX_PAGE_BYTES:
            return NoPage(too_large(MAX_PAGE_BYTES))
        return Asset(base.geturl(), mimetypes.guess_type(path)[0] or "", path.read_bytes())
    except OSError as error:
        return NoPage(f"The file can't be read: {error.strerror}.")


def _folder(site_root: str) -> Path:
    return Path(file_uri_to_path(site_root)).resolve()
