"""The feed formats that this spider adds to Scrapy's, and what they need."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.extras import require_extra


class _Format(NamedTuple):
    exporter: str
    name: str
    extra: str
    module: str


_FORMATS = {
    "parquet": _Format("wiccap_scrapy.crawl.feeds.parquet.ParquetExporter", "Parquet", "parquet", "pyarrow"),
    "xlsx": _Format("wiccap_scrapy.crawl.feeds.excel.ExcelExporter", "Excel", "excel", "xlsxwriter"),
}
TYPED_EXPORTERS = {suffix: each.exporter for suffix, each in _FORMATS.items()}
CANNOT_APPEND = "Items can't be added to a file of this format. Replace it with -O, or collect runs with -a db="


def is_typed(format_: str | None, settings: BaseSettings) -> bool:
    """Whether one of our typed exporters writes this format. A project may have its own."""
    return format_ in _FORMATS and settings.getwithbase("FEED_EXPORTERS")[format_] == TYPED_EXPORTERS[format_]


def feeds_in(settings: BaseSettings) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Yields the URI, the format and the options of each feed."""
    for uri, options in settings.getdict("FEEDS").items():
        yield str(uri), options.get("format", Path(uri).suffix.removeprefix(".")), options


def check_typed_feeds(settings: BaseSettings) -> None:
    """Raises BadUsage if one lacks its extra, or would be appended to a file."""
    for uri, format_, options in feeds_in(settings):
        if not is_typed(format_, settings):
            continue
        needs = _FORMATS[format_]
        require_extra(needs.extra, f"A feed in {needs.name}'s format", needs.module)
        path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri)
        is_remote = uri.startswith(("ftp:", "ftps:"))
        if not options.get("overwrite", is_remote) and (is_remote or has_content(path)):
            raise BadUsage(f"The feed {uri} would be appended to. {CANNOT_APPEND}.")


def has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113
