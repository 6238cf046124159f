"""The saved sites that the wizard may read."""

from os.path import isfile
from pathlib import Path
from urllib.parse import urljoin

from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.fetch.saved_site import SavedSite, saved_file
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.tree import EditError

OUTSIDE = NoPage("The link leads out of the saved site's folder. The wizard reads saved pages only under its own.")


def is_file_url(url: str) -> bool:
    return url[:5].lower() == "file:"


def may_read(site_root: str, folder: Path) -> bool:
    """Whether the saved site is under the working folder, or is a bundled example."""
    path = SavedSite(site_root).folder
    return path.is_relative_to(folder) or path.is_relative_to(bundled_rules().parent / "examples")


def site_holding(url: str, site_root: str | None) -> SavedSite | None:
    """Returns the saved site at `site_root`, if there is one and the URL lies inside it."""
    site = SavedSite(site_root) if site_root else None
    return site if site and site.holds(url) else None


def typed_file(address: str, folder: Path) -> str:
    """Returns the URL of the saved page that the user names."""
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
