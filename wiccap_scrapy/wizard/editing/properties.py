"""A node's properties as a rule file spells them. The rule's writer gives them, and its reader takes them back."""

import re
from dataclasses import replace
from typing import Any

from lxml import etree

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Layout, Link, Node, Rule, Step
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.source import parse_source
from wiccap_scrapy.rule.tree import CONTROL_CHARACTER, EditError, Place, node_at, with_node
from wiccap_scrapy.rule.writer import short_form, write_rule
from wiccap_scrapy.wizard.editing.property_table import GROUPS, SHORT_FORM
from wiccap_scrapy.wizard.editing.structure import rename

# Indents inside CDATA and comments are content.
_INDENT = re.compile(r"(<!\[CDATA\[.*?]]>|<!--.*?-->)|^  (?= *<)", re.DOTALL | re.MULTILINE)
_TAGS = {"Mapping": "Mapping", "Next": "Next", "Params": "Param", "Headers": "Header", "Login": "Login"}


class Rejected(EditError):
    """A value that a rule file can't hold."""


def properties_of(rule: Rule, place: Place) -> list[dict[str, Any]]:
    node = node_at(rule, place)
    element = _alone(rule, place)
    values: dict[str, Any] = {**element.attrib, "Name": node.name}
    values["Repetitive"] = str(node.repetitive)
    values["Mapping"] = _inner_xml(Rule(Node("Wiccap", "_", node.steps, layout=Layout(long_form=True))))
    if not place:
        values["Params"] = _inner_xml(Rule(Node("Wiccap", "_"), params=rule.params))
        values["Headers"] = _inner_xml(Rule(Node("Wiccap", "_"), headers=rule.headers))
        values["Login"] = _inner_xml(Rule(Node("Wiccap", "_"), login=rule.login))
    is_long, has_long_next = element.find("Mapping") is not None, element.find("Next") is not None
    if has_long_next:
        values["Next"] = _inner_xml(Rule(Node("Wiccap", "_", next=node.next)))
    return [
        {
            "name": each.name,
            "group": group,
            "type": "xml" if each.name == "Next" and has_long_next else each.type,
            "value": values.get(each.name) == "True" if each.type == "bool" else values.get(each.name, ""),
            **({"choices": each.choices} if each.choices else {}),
            "help": each.help,
            "error": None,
        }
        for group, members in GROUPS.items()
        for each in members
        if node.kind in each.kinds and not (is_long and each.name in SHORT_FORM)
    ]


def with_property(rule: Rule, place: Place, name: str, value: str | bool) -> Rule:
    """Sets a property of a node. An empty or false value clears it."""
    node = node_at(rule, place)
    if name not in (offered := [each["name"] for each in properties_of(rule, place)]):
        raise EditError(f"{node.name} has no property {name}. Use one of: {', '.join(offered)}.")
    text = str(value) if value or name == "Repetitive" else ""
    if name == "Name":
        return rename(rule, place, text)
    element = _alone(rule, place)
    element.set("Name", "_")  # An Item's name must not follow its Type.
    is_xml = name in _TAGS and (name != "Next" or text.lstrip().startswith("<"))
    for old in element.findall(_TAGS.get(name, name)):
        element.remove(old)
    for attribute in SHORT_FORM if name == "Mapping" else [name]:
        element.attrib.pop(attribute, None)
    if text and not is_xml:
        try:
            element.set(name, text)
        except ValueError:
            raise Rejected(CONTROL_CHARACTER) from None
    _drop_leftovers(element, name if not text else "")
    read = _read(element, _checked_xml(name, text) if is_xml else "")
    new = read.root.children[0] if place else read.root
    layout = replace(node.layout, comments_inside=node.layout.comments_inside + new.layout.comments_inside)
    rule = with_node(rule, place, replace(new, name=node.name, children=node.children, layout=layout))
    changed: dict[str, Any] = (
        {name.lower(): getattr(read, name.lower())} if name in ("Hosts", "Params", "Headers", "Login") else {}
    )
    return replace(rule, **changed)


def summary_of(node: Node) -> str:
    if (short := short_form(node.steps)) is not None:
        plain = ("Css", "Url")
        return " ".join(value if name in plain else f"{name}: {value}" for name, value in short.items() if value)
    return ", then ".join(_step_summary(step) for step in node.steps)


def _step_summary(step: Step) -> str:
    if short_form((step,)):
        return summary_of(Node("Item", "", (step,)))
    return f"{step.type} link" if isinstance(step, Link) else type(step).__name__


def _alone(rule: Rule, place: Place) -> Any:
    """The node's element with no children, in the short form where there is one."""
    node = replace(node_at(rule, place), children=(), layout=Layout())
    alone = Rule(Node("Wiccap", "_", children=(node,))) if place else Rule(node, hosts=rule.hosts)
    root = etree.fromstring(write_rule(alone).encode(), etree.XMLParser(strip_cdata=False))
    return root[0] if place else root


def _inner_xml(rule: Rule) -> str:
    xml = "\n".join(write_rule(rule).split("\n")[2:-2])
    return _INDENT.sub(lambda match: match[1] or "", xml)


def _drop_leftovers(element: Any, cleared: str) -> None:
    """Takes away what only made sense with the attribute that was cleared."""
    leftovers: tuple[str, ...] = ()
    if cleared in ("Begin", "End") and not (element.get("Begin") or element.get("End")):
        leftovers = ("Begin", "End", "Case")
    elif cleared == "Render":
        leftovers = ("Render", "WaitFor")
    elif cleared in ("Url", "Follow") and not (element.get("Url") or element.get("Follow")):
        leftovers = ("Render", "WaitFor", "Session", "Expect")
    for name in leftovers:
        element.attrib.pop(name, None)


def _checked_xml(name: str, xml: str) -> str:
    try:
        elements = parse_source(f"<{name}>{xml}</{name}>".encode(errors="surrogatepass"), name).children
    except RuleError as error:
        raise Rejected(f"Line {error.problems[0].line}: {error.problems[0].message}") from None
    tags = {element.tag for element in elements}
    if name == "Mapping" and tags and tags <= {"Link", "Locator"}:
        return f"<Mapping>{xml}</Mapping>"
    if others := tags - {_TAGS[name]}:
        raise Rejected(f"{name} takes <{_TAGS[name]}>, not <{min(others)}>.")
    return xml


def _read(element: Any, content: str) -> Rule:
    element.append(etree.Comment("content"))
    head, _, tail = etree.tostring(element.getroottree(), encoding="unicode").rpartition("<!--content-->")
    try:
        rule = read_rule(head + content + tail)
    except RuleError as error:
        raise Rejected(error.problems[0].message) from None
    if rule.errors:
        raise Rejected(" ".join(problem.message for problem in rule.errors))
    return rule
