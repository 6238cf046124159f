"""Marks a rule's Records and values in a page's tree, so that a redesign can follow them through its changes.

Marks are attributes. A Record or a value with no element of its own is put in an `x-record` or an `x-value`.
"""

import json
import re
from collections import defaultdict

from turbohtml import Element, Text

from wiccap_scrapy.api import extract_page
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import SiblingRange, Within
from wiccap_scrapy.page.text import UNSEEN

RECORD, VALUE = "data-x-record", "data-x-value"
IN_ATTRIBUTE = f"{VALUE}-attribute"


def read(element, kind):
    """For VALUE, {Item: [text]}; for IN_ATTRIBUTE, {Item: [attribute]}."""
    return json.loads(element.attr(kind) or "{}")


def holds(element, kind):
    return kind in element.attrs or element.select_one(f"[{kind}]") is not None


def fields_in(node):
    """The values of each Item that stand in or on a node."""
    found = defaultdict(list)
    for element in [node] * isinstance(node, Element) + node.select(f"[{VALUE}], [{IN_ATTRIBUTE}]"):
        for name, texts in read(element, VALUE).items():
            found[name] += texts
        for name, (attribute,) in read(element, IN_ATTRIBUTE).items():
            if element.attr(attribute):
                found[name].append(element.attr(attribute))
    return found


def mark(source, rule):
    page = Page("http://site.test/", source, "html")
    records, values = [], []

    def observe(node, scope, found):
        if node.is_record and node.repeats:
            records.extend(match for match in found if isinstance(match, Within | SiblingRange))
        elif node.is_item and found and len(node.stages) == 1:
            finder = node.stages[0].finder
            for match in finder.find(scope, node.repeats) if finder else [scope]:
                is_address = node.node.type in ("Link", "Image")
                text = match.address(node.node.type == "Image") if is_address else match.text()
                values.append((node.name, scope, match, text, is_address))

    if rule:
        extract_page(compile_rule(rule), page, observe)
    # The tree may change only when all has been found.
    boxes = {id(record): _element(record, "x-record") for record in records if record.page is page}
    for box in boxes.values():
        box.attrs[RECORD] = ""
    for name, scope, match, text, is_address in values:
        is_node = isinstance(match, Within | SiblingRange) and match.page is page
        if isinstance(match, SiblingRange) and match.nodes[1:] and match.nodes[0].parent is None:
            _attach_cut_text(*match.nodes[:2])
        is_cut = isinstance(match, SiblingRange) and any(
            node.parent is None for node in match.nodes
        )  # From a longer text.
        if text and is_node and not is_cut and not is_address:
            _note(boxes.get(id(match)) or _element(match, "x-value"), VALUE, name, text)
        elif text:
            around = scope.node if isinstance(scope, Within) and scope.page is page else page.root
            _mark_text(boxes.get(id(scope), around), name, text)
    return page.root


def unmark(root):
    for element in root.select(f"[{RECORD}], [{VALUE}], [{IN_ATTRIBUTE}]"):
        for kind in (RECORD, VALUE, IN_ATTRIBUTE):
            element.attrs.pop(kind, None)
    for element in root.select("x-record, x-value"):
        element.unwrap()
    return root.html


def _note(element, kind, name, content):
    element.attrs[kind] = json.dumps(read(element, kind) | {name: [content]})


def _element(scope, tag):
    if isinstance(scope, Within):
        return scope.node if isinstance(scope.node, Element) else scope.node.select_one("body")
    box = Element(tag)
    scope.nodes[0].insert_before(box)
    box.extend(scope.nodes)
    return box


def _attach_cut_text(piece, following):
    whole = following.previous_sibling
    if isinstance(whole, Text) and whole.data.endswith(piece.data):
        whole.replace_with(Text(whole.data.removesuffix(piece.data)), piece)


def _mark_text(around, name, value):
    """Finds a value that its locator gave as plain text: as a whole text, as an attribute, or else in a longer text."""
    texts = [
        node
        for node in around.descendants
        if isinstance(node, Text) and node.parent.tag not in UNSEEN and node.parent.tag != "x-value"
    ]
    pattern = r"\s+".join(map(re.escape, value.split()))
    whole = next((text for text in texts if re.fullmatch(rf"\s*{pattern}\s*", text.data)), None)
    if whole is None:
        for element in [around] * isinstance(around, Element) + around.select("*"):
            for attribute in element.attrs:
                if attribute not in ("class", "size", "width") and (element.attr(attribute) or "").strip() == value:
                    return _note(element, IN_ATTRIBUTE, name, attribute)
    for text in texts if whole is None else [whole]:
        if found := re.search(rf"(?<!\w){pattern}(?!\w)", text.data):
            box = Element("x-value")
            box.append(Text(found[0]))
            _note(box, VALUE, name, value)
            return text.replace_with(Text(text.data[: found.start()]), box, Text(text.data[found.end() :]))
    return None
