"""Streams a tree into a JSON or an XML file."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from lxml import etree

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.spool import SpooledList, encode_json, is_record_list

FORMATS = (".json", ".xml")
STARTS_TAG = "Starts"  # It holds a root for each of many start addresses.

# Some readers of lines split at these, or a terminal obeys them, and JSON leaves them unescaped.
_LINE_BREAKS = re.compile("[\x7f-\x9f\u2028\u2029]")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def partial_path(path: Path) -> Path:
    """Where a failed run writes what it would have written to `path`."""
    return path.with_suffix(f".partial{path.suffix}")


def json_line(value: Any) -> bytes:
    text = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
    return encode_json(text) + b"\n"


def write_tree(
    file: IO[bytes], suffix: str, root: NodePlan, tree: Mapping[str, Any], encode: Callable[[Any], str]
) -> None:
    if suffix.lower() == ".json":
        _write_json(file, tree, encode, b"\n")
    else:
        with etree.xmlfile(file, encoding="utf-8") as xml:
            xml.write_declaration()
            writer = _XmlWriter(xml, encode)
            if root.has_many_starts:
                writer.starts(root, tree[root.name])
            else:
                writer.container(root, tree[root.name], "")
    file.write(b"\n")


def _write_json(file: IO[bytes], value: Any, encode: Callable[[Any], str], newline: bytes) -> None:
    inner = newline + b"  "
    if isinstance(value, SpooledList):
        file.write(b"[" + inner)
        file.writelines(value.joined(b"," + inner))
        file.write(newline + b"]")
    elif isinstance(value, dict) and value:
        for index, (name, entry) in enumerate(value.items()):
            file.write((b"," if index else b"{") + inner + encode_json(encode(str(name))) + b": ")
            _write_json(file, entry, encode, inner)
        file.write(newline + b"}")
    else:
        file.write(encode_json(encode(value)))


class _XmlWriter:
    def __init__(self, xml: Any, encode: Callable[[Any], str]) -> None:
        self.xml = xml
        self.encode = encode

    def starts(self, root: NodePlan, values: Iterable[Any]) -> None:
        with self.xml.element(STARTS_TAG, _attributes(root.name, values)):
            for value in values:
                self.container(root, value, "\n  ")
            self.xml.write("\n")

    def container(self, node: NodePlan, value: Any, indent: str) -> None:
        inner = (indent or "\n") + "  "
        self.xml.write(indent)
        with self.xml.element(node.node.kind, _attributes(node.name, value)):
            content = {node.children[0].name: value} if node.is_list and value is not None else value or {}
            children = {child.name: child for child in node.children}
            for name, entry in content.items():
                self._entry(children.get(name), str(name), entry, inner)
            self.xml.write((indent or "\n") if content else "")

    def _entry(self, node: NodePlan | None, name: str, value: Any, indent: str) -> None:
        if name == "_errors" and is_record_list(value):
            for error in value:
                self.xml.write(indent)
                with self.xml.element(
                    "Error", Node=xml_safe(error.get("node", "")), Url=xml_safe(error.get("url", ""))
                ):
                    self.xml.write(xml_safe(error.get("reason", "")))
        elif node and node.node.repetitive and (value is None or is_record_list(value)):
            for record in value or ():
                self.container(node, record, indent)
        elif (
            node
            and not node.is_item
            and (value is None or (is_record_list(value) if node.is_list else isinstance(value, dict)))
        ):
            self.container(node, value, indent)
        else:  # An Item, or whatever a pipeline has added or reshaped.
            self.xml.write(indent)
            self._value("Item", name, value if isinstance(value, str) else json.loads(self.encode(value)))

    def _value(self, tag: str, name: str | None, value: Any) -> None:
        with self.xml.element(tag, _attributes(name, value)):
            if isinstance(value, dict):
                for key, entry in value.items():
                    self._value("Item", key, entry)
            elif isinstance(value, list):
                for entry in value:
                    self._value("Value", None, entry)
            elif value is not None:
                self.xml.write(xml_safe(value) if isinstance(value, str) else json.dumps(value))


def _attributes(name: str | None, value: Any) -> dict[str, str]:
    return ({} if name is None else {"Name": xml_safe(name)}) | ({"Null": "True"} if value is None else {})
