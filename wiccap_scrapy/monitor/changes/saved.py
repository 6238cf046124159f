"""Reads a saved tree back, from JSON or XML."""

import codecs
import json
from contextlib import suppress
from typing import Any

from lxml import etree

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.spool import is_record_list, roots_in
from wiccap_scrapy.output.writers import STARTS_TAG, xml_safe

_TYPED = ("Integer", "Decimal", "Price", "Boolean")


def is_xml(source: bytes) -> bool:
    start = codecs.getincrementaldecoder(json.detect_encoding(source))("replace").decode(source[:4096])
    return start.lstrip().startswith("<")


def read_tree(source: bytes, root: NodePlan) -> Any:
    """The content of the root, or of each. A ValueError says why this is no tree of the rule."""
    try:
        tree = _from_xml(source, root) if is_xml(source) else json.loads(source, object_pairs_hook=_unique)
    except (json.JSONDecodeError, UnicodeError, etree.XMLSyntaxError, RecursionError) as error:
        raise ValueError(f"It is not a whole JSON or XML tree: {error}.") from None
    name, content = next(iter(tree.items())) if isinstance(tree, dict) and len(tree) == 1 else (None, None)
    if not (isinstance(content, dict) or (content and is_record_list(content))):
        raise ValueError("It is not a tree. Give a file that -a out= wrote, not a feed.")
    if name != root.name:
        raise ValueError(f"It is a tree of {name}, and the rule is named {root.name}.")
    for each in roots_in(content):
        _check_root(each, root)
    return content


def _check_root(content: dict[str, Any], root: NodePlan) -> None:
    if not any(child.name in content or child.repeats for child in root.children):
        raise ValueError(f"It has none of the rule's {', '.join(child.name for child in root.children[:5])}.")
    for child in root.children:
        if (child.is_list or child.node.repetitive) and not isinstance(content.get(child.name), list | None):
            raise ValueError(f"Its {child.name} is not a list, as it is in the rule.")


def as_in_xml(value: Any) -> Any:
    """What XML would have kept of it."""
    if isinstance(value, dict):
        return {xml_safe(name): as_in_xml(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return list(map(as_in_xml, value))
    return xml_safe(value) if isinstance(value, str) else value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        raise ValueError("An object in it has one name twice.")
    return content


def _from_xml(source: bytes, root: NodePlan) -> dict[str, Any] | None:
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    top: Any = etree.fromstring(source, parser)
    if top.getroottree().docinfo.doctype:
        raise ValueError("It has a DOCTYPE, which no tree has.")
    if top.xpath("boolean(//*[not(self::Error)]/@*[name() != 'Name' and name() != 'Null'] | //Mapping)"):
        raise ValueError("It is a rule, or other XML. Give a file that -a out= wrote.")
    if top.tag == STARTS_TAG:
        return {top.get("Name", ""): [_container(each, root) for each in top]}
    return {top.get("Name", ""): _container(top, root)} if top.tag == "Wiccap" else None


def _container(element: Any, node: NodePlan) -> Any:
    if element.get("Null") == "True":
        return None
    children = {child.name: child for child in node.children}
    content: dict[str, Any] = {child.name: [] for child in node.children if child.node.repetitive}
    for inner in element:
        name = inner.get("Name")
        child = children.get(name)
        if inner.tag == "Error":
            content.setdefault("_errors", []).append({"node": inner.get("Node")})
        elif name is None or inner.tag not in ("Section", "Region", "Record", "Item"):
            raise ValueError(f"Line {inner.sourceline} has a <{inner.tag}> that no tree has.")
        elif inner.tag == "Item":
            content[name] = _value(inner, child, bool(child and child.repeats))
        elif child and child.node.repetitive:
            content[name].append(_container(inner, child))
        elif child:
            content[name] = _container(inner, child)
    return content[node.children[0].name] if node.is_list else content


def _value(element: Any, item: NodePlan | None, is_list: bool) -> Any:
    if element.get("Null") == "True":
        return None
    if len(element) and element[0].tag == "Item":
        return {inner.get("Name", ""): _value(inner, None, False) for inner in element}
    if len(element) or (is_list and not (element.text or "").strip()):
        return [_value(inner, item, False) for inner in element]
    if item and item.node.convert_to in _TYPED:
        with suppress(ValueError):  # A pipeline may have made it text.
            return json.loads(element.text or "")
    return element.text or ""
