"""Feed exporters and storage that keep this spider's promises."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter, JsonItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.spider import run_of
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.spool import encode_json
from wiccap_scrapy.output.writers import partial_path, xml_safe

_XML_NAME = re.compile(r"[A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\xff][\w.-]*")
_FORMULA = re.compile(r"[\s\x00-\x1f]*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")
_EXTRA = "_extra"


class FileStorage(FileFeedStorage):
    """With -O, an existing file is replaced only when the run has proved sound.

    A resumed run gives all its items again, so with JOBDIR -o adds them only when the run is over.
    """

    def open(self, spider: Spider) -> IO[bytes]:
        path, run = Path(self.path), run_of(spider.crawler)
        # /dev/stdout can lead to a file, which the shell holds open.
        if path.parts[:2] in (("/", "dev"), ("/", "proc")) or (path.exists() and not path.is_file()):
            return super().open(spider)
        path = path.resolve() if path.is_symlink() else path
        if self.write_mode != "wb" and run.job_folder:
            held = run.job_folder / f"feed-{len(run.held_feeds) + 1}{path.suffix}"
            run.held_feeds.append((held, path))
            return held.open("wb")
        if self.write_mode != "wb" or not path.exists():
            return super().open(spider)
        draft = partial_path(path)
        draft.unlink(missing_ok=True)
        file = draft.open("wb")
        draft.chmod(path.stat().st_mode)
        run.feed_drafts.append((draft, path))
        return file


class _JsonEncoder(ScrapyJSONEncoder):
    """Scrapy's own would lose an item that holds half of a surrogate pair."""

    def encode(self, o: Any) -> str:
        return encode_json(super().encode(o)).decode()


class JsonExporter(JsonItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.encoder = _JsonEncoder(**self._kwargs)


class JsonLinesExporter(JsonLinesItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.encoder = _JsonEncoder(**self._kwargs)


class XmlExporter(XmlItemExporter):
    def _export_xml_field(self, name: str, serialized_value: Any, depth: int) -> None:
        value = serialized_value
        if value is None or isinstance(value, bool):
            value = "" if value is None else json.dumps(value)
        super()._export_xml_field(_xml_name(str(name)), xml_safe(value) if isinstance(value, str) else value, depth)


def _xml_name(name: str) -> str:
    """Letters outside Latin-1 are written as _xHHHH_, since XML parsers disagree about them."""
    name = re.sub(r"[^\x00-\xff]|[\xaa\xb2\xb3\xb5\xb9\xba\xbc-\xbe]", lambda match: f"_x{ord(match[0]):04X}_", name)
    name = re.sub(r"[^\w.-]", "_", name)
    return name if _XML_NAME.fullmatch(name) else f"_{name}"


class CsvExporter(CsvItemExporter):
    """One row an item, under every column of the rule. A list is JSON in its cell."""

    def __init__(self, file: Any, root: NodePlan, **options: Any) -> None:
        options.setdefault("errors", "backslashreplace")
        super().__init__(file, **options)
        self._rule_columns = list(dict.fromkeys(_item_columns(root)))
        self._columns: list[str] | None = list(self.fields_to_export) if self.fields_to_export else None
        self._is_whole = self._columns is None

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **options: Any) -> Self:
        return cls(file, run_of(crawler).job.plan.root, **options)

    def export_item(self, item: Any) -> None:
        cells: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        for name, value in _flatten(ItemAdapter(item).asdict(), "", self._columns or self._rule_columns):
            (extra if name in cells else cells)[name] = value  # An Item "a.b" and a's Item "b" want one column.
        columns = self._fix_columns(cells)
        # The header is already written, so a field that a pipeline adds only to later items has no column.
        extra |= {name: value for name, value in cells.items() if name not in columns}
        if self._is_whole and extra:
            cells[_EXTRA] = extra
        super().export_item({name: _cell(cells.get(name)) for name in columns})

    def finish_exporting(self) -> None:
        if self._headers_not_written:
            self._fix_columns({})
            self._write_headers_and_set_fields_to_export({})
        super().finish_exporting()

    def _fix_columns(self, first: Mapping[str, Any]) -> list[str]:
        if self._columns is None:
            added = [name for name in first if not name.startswith("_")]
            own = [name for name in ("_path", "_url") if name in first or not first]
            self._columns = list(dict.fromkeys([*self._rule_columns, *added, *own, "_errors", _EXTRA]))
            self.fields_to_export = {name: _cell(name) for name in self._columns}
        return self._columns


def _item_columns(section: NodePlan) -> Iterator[str]:
    for child in section.children:
        if child.is_item:
            yield child.name
        elif child.is_record:
            yield from _record_columns(child, "")
        elif child.parent is section:
            yield from _item_columns(child)


def _record_columns(node: NodePlan, prefix: str) -> Iterator[str]:
    for child in node.children:
        if child.is_item or child.repeats or child.is_list or child.is_recursive:
            yield prefix + child.name
        else:
            yield from _record_columns(child, f"{prefix}{child.name}.")


def _flatten(item: Mapping[str, Any], prefix: str, columns: list[str]) -> Iterator[tuple[str, Any]]:
    errors = list(item.get("_errors") or ())
    for name, value in item.items():
        if isinstance(value, dict) and f"{prefix}{name}" not in columns:
            for column, cell in _flatten(value, f"{prefix}{name}.", columns):
                if column == "_errors":
                    errors += cell
                else:
                    yield column, cell
        elif name != "_errors":
            yield f"{prefix}{name}", value
    if errors:
        yield "_errors", errors


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value, ensure_ascii=False, cls=ScrapyJSONEncoder)
    if isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
