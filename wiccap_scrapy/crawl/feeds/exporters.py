"""Feed exporters that lose no value, and whose files are always well formed."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter, JsonItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.utils.python import is_listlike
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiccap_scrapy.crawl.spider import job_of
from wiccap_scrapy.output.columns import EXTRA
from wiccap_scrapy.output.spool import encode_json
from wiccap_scrapy.output.writers import xml_safe

_XML_NAME = re.compile(r"[A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\xff][\w.-]*")
_FORMULA = re.compile(r"[\s\x00-\x1f]*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")


class _SurrogateEscaper(json.JSONEncoder):
    """Wraps an exporter's encoder, which would lose an item that holds half of a surrogate pair."""

    def __init__(self, encoder: json.JSONEncoder) -> None:
        self._encoder = encoder

    def encode(self, o: Any) -> str:
        return encode_json(self._encoder.encode(o)).decode()


class JsonExporter(JsonItemExporter):
    encoder: Any

    def start_exporting(self) -> None:
        self.encoder = _SurrogateEscaper(self.encoder)
        super().start_exporting()


class JsonLinesExporter(JsonLinesItemExporter):
    def start_exporting(self) -> None:
        self.encoder = _SurrogateEscaper(self.encoder)


class XmlExporter(XmlItemExporter):
    def get_serialized_fields(self, *arguments: Any, **named: Any) -> Iterable[tuple[str, Any]]:
        return _XmlFields(super().get_serialized_fields(*arguments, **named)).items()


class _XmlFields(NamedTuple):
    """Names and values as XML allows them. A dict would lose one of two names that become the same."""

    pairs: Iterable[tuple[Any, Any]]

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((_xml_name(str(name)), _xml_value(value)) for name, value in self.pairs)


def _xml_value(value: Any) -> Any:
    if isinstance(value, str):
        return xml_safe(value)
    if value is None or isinstance(value, bool):
        return "" if value is None else json.dumps(value)
    if hasattr(value, "items"):
        return _XmlFields(value.items())
    return map(_xml_value, value) if is_listlike(value) else value


def _xml_name(name: str) -> str:
    """Returns a valid name. Letters outside Latin-1 are written as _xHHHH_, as XML parsers disagree about them."""
    name = re.sub(r"[^\x00-\xff]|[\xaa\xb2\xb3\xb5\xb9\xba\xbc-\xbe]", lambda match: f"_x{ord(match[0]):04X}_", name)
    name = re.sub(r"[^\w.-]", "_", name)
    return name if _XML_NAME.fullmatch(name) else f"_{name}"


class CsvExporter(CsvItemExporter):
    """One row an item, under every column of the rule. A list is JSON in its cell."""

    def __init__(self, file: Any, columns: Iterable[str], **options: Any) -> None:
        options.setdefault("errors", "backslashreplace")
        super().__init__(file, **options)
        self._rule_columns = list(columns)
        self._columns: list[str] | None = list(self.fields_to_export) if self.fields_to_export else None
        self._is_whole = self._columns is None
        self._is_empty = True

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **options: Any) -> Self:
        return cls(file, job_of(crawler).layout.columns(), **options)

    def export_item(self, item: Any) -> None:
        self._is_empty = False
        cells: dict[str, Any] = {}
        extra: dict[str, Any] = {}
        for name, value in flat_fields(ItemAdapter(item).asdict(), "", self._columns or self._rule_columns):
            (extra if name in cells else cells)[name] = value  # An Item "a.b" and a's Item "b" want one column.
        columns = self._fix_columns(cells)
        # The header is already written, so a field that a pipeline adds only to later items has no column.
        extra |= {name: value for name, value in cells.items() if name not in columns}
        if self._is_whole and extra:
            cells[EXTRA] = extra
        super().export_item({name: _cell(cells.get(name)) for name in columns})

    def finish_exporting(self) -> None:
        if self._is_empty and self.include_headers_line:
            self._fix_columns({})
            headers = self.fields_to_export or ()
            self.csv_writer.writerow(headers.values() if isinstance(headers, Mapping) else headers)
        super().finish_exporting()

    def _fix_columns(self, first: Mapping[str, Any]) -> list[str]:
        if self._columns is None:
            added = [name for name in first if not name.startswith("_")]
            own = [name for name in ("_path", "_url") if name in first or not first]
            self._columns = list(dict.fromkeys([*self._rule_columns, *added, *own, "_errors", EXTRA]))
            self.fields_to_export = {name: _cell(name) for name in self._columns}
        return self._columns


def flat_fields(item: Mapping[str, Any], prefix: str, columns: Container[str]) -> Iterator[tuple[str, Any]]:
    """Yields an item's values under dotted names, and all its errors as one. An object with a column stays whole."""
    errors = list(item.get("_errors") or ())
    for name, value in item.items():
        if isinstance(value, dict) and f"{prefix}{name}" not in columns:
            for column, cell in flat_fields(value, f"{prefix}{name}.", columns):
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
