"""Holds a rule's elements to the shipped XSD, and leaves only the parts that conform."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from lxml import etree

from wiccap_scrapy.rule.errors import RuleProblems, suggest
from wiccap_scrapy.rule.source import Element

_XS = "{http://www.w3.org/2001/XMLSchema}"
_SYNONYMS = {"true": "on", "on": "true", "false": "off", "off": "false"}


@dataclass(frozen=True)
class _Type:
    attributes: dict[str, str]
    children: dict[str, str]
    choices: list[str]
    holds_text: bool
    documentation: str | None


def schema_text() -> str:
    return files(__package__).joinpath("wiccap.xsd").read_text("utf-8")


def conform(root: Element, problems: RuleProblems) -> None:
    _tidy(root, _types()["Wiccap"], problems)
    elements: dict[Any, Element] = {}
    tree = _as_lxml(root, elements)
    # libxml2 accepts a good rule in a millisecond. xmlschema is slow to load, but says what is wrong.
    if not etree.XMLSchema(_schema_tree()).validate(tree):
        _explain(tree, elements, problems)


@cache
def _schema_tree() -> Any:
    return etree.fromstring(schema_text().encode())


@cache
def _types() -> dict[str, _Type]:
    groups = {part.get("name"): part for part in _schema_tree().iterchildren(f"{_XS}group", f"{_XS}attributeGroup")}

    def declared(part: Any, tag: str) -> dict[str, str]:
        found = {entry.get("name"): entry.get("type") for entry in part.iterdescendants(_XS + tag)}
        for reference in part.iterfind(".//*[@ref]"):
            found |= declared(groups[reference.get("ref")], tag)
        return found

    return {
        part.get("name"): _Type(
            attributes=declared(part, "attribute"),
            children=declared(part, "element"),
            choices=[choice.get("value") for choice in part.iter(f"{_XS}enumeration")],
            holds_text=part.get("mixed") == "true",
            documentation=part.findtext(f".//{_XS}documentation"),
        )
        for part in _schema_tree().iterchildren(f"{_XS}complexType", f"{_XS}simpleType")
    }


def _tidy(element: Element, kind: _Type, problems: RuleProblems) -> None:
    """Reports unknown names with their nearest valid ones, and forgives letter case in fixed values."""
    for name, value in list(element.attributes.items()):
        if name not in kind.attributes:
            fix = suggest(name, kind.attributes)
            problems.error(element.line, f"<{element.tag}> has no attribute {name}. {fix}")
            del element.attributes[name]
        elif value_type := _types().get(kind.attributes[name]):
            typed = value.strip().lower()
            for choice in value_type.choices:
                if choice.lower() in (typed, _SYNONYMS.get(typed)):
                    element.attributes[name] = choice
    if element.text and not kind.holds_text:
        problems.error(element.line, f"<{element.tag}> can't hold the text {element.text[:40]!r}. Remove it.")
    for child in element.children:
        if child.tag in kind.children:
            _tidy(child, _types()[kind.children[child.tag]], problems)
            continue
        is_markup = kind.holds_text and not kind.children
        fix = "Put markup in <![CDATA[...]]>." if is_markup else suggest(child.tag, kind.children)
        problems.error(child.line, f"<{element.tag}> can't hold <{child.tag}>. {fix}")
    element.children = [child for child in element.children if child.tag in kind.children]


def _as_lxml(element: Element, elements: dict[Any, Element]) -> Any:
    twin = etree.Element(element.tag, element.attributes)
    twin.extend([_as_lxml(child, elements) for child in element.children])
    elements[twin] = element
    return twin


@cache
def _explainer() -> Any:
    import xmlschema

    return xmlschema.XMLSchema(schema_text(), allow="none")


def _explain(tree: Any, elements: dict[Any, Element], problems: RuleProblems) -> None:
    type_names = {tag: name for kind in _types().values() for tag, name in kind.children.items()}
    for element in elements.values():
        declaration = _explainer().types[type_names.get(element.tag, "Wiccap")]
        for name, attribute in declaration.attributes.items():
            value = element.attributes.get(name)
            if value is None and attribute.use == "required":
                problems.error(element.line, f"<{element.tag}> needs a {name} attribute.")
            elif value is not None and not attribute.type.is_valid(value):
                value_type = _types()[attribute.type.local_name]
                fix = suggest(value, value_type.choices) if value_type.choices else f"Give {value_type.documentation}."
                problems.error(element.line, f'{name}="{value}" is not valid on <{element.tag}>. {fix}')
                del element.attributes[name]
    for error in _explainer().iter_errors(tree):
        if hasattr(error, "particle"):
            element = elements[error.elem]
            wanted = " and one ".join(f"<{tag}>" for tag in _types()[element.tag].children)
            problems.error(element.line, f"<{element.tag}> must hold one {wanted}.")
