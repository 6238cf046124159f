"""Reads the links and locators of a logical element, in the short form and the long."""

import re
from dataclasses import replace
from typing import Any, cast

from wiccap_scrapy.rule.errors import RuleProblems
from wiccap_scrapy.rule.model import (
    Action,
    ByInput,
    ByJson,
    ByLabel,
    ByMain,
    ByPath,
    ByPattern,
    ByRegex,
    ByValue,
    FirstOf,
    Form,
    Input,
    Link,
    Locator,
    Next,
    Pattern,
    Step,
)
from wiccap_scrapy.rule.source import Element

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LOCATOR_NEEDS = {
    "ByPattern": "a <LocatorPattern>",
    "ByPath": "Css, XPath or Attr",
    "ByLabel": "Label",
    "ByRegex": "Regex",
    "ByJson": "Json",
    "ByInput": "Input",
    "ByValue": "Value",
    "ByMain": 'Main="True"',
    "FirstOf": "a <Locator> for each choice",
}


def flag(element: Element, name: str, default: bool = False) -> bool:
    return element.attributes.get(name, str(default)) == "True"


def number(element: Element, name: str) -> int | None:
    return int(element.attributes[name]) if name in element.attributes else None


def read_steps(element: Element, problems: RuleProblems) -> tuple[Step, ...]:
    attributes = element.attributes
    steps: list[Step] = []
    if "Url" in attributes:
        if not (url := attributes["Url"].strip()):
            problems.error(element.line, "Url is blank. Give an address, or leave the attribute out.")
        steps.append(Link(url=url))
    if "Follow" in attributes:
        steps.append(Link(locators=(ByPath(css=attributes["Follow"]),)))
    steps += _short_locators(element, problems)
    for mapping in element.all("Mapping"):
        steps += _mapping(mapping, problems)
    if flag(element, "Render") or "WaitFor" in attributes:
        waiting = {"wait_for": attributes["WaitFor"]} if "WaitFor" in attributes else {}
        if not _change_link(element, steps, -1, render=True, **waiting):
            problems.error(element.line, "Render and WaitFor belong on the element whose link loads the page.")
    # It goes on the first link, as all the others lie behind that.
    if "Session" in attributes and not _change_link(element, steps, 0, own_session=True):
        problems.error(element.line, "Session belongs on an element with Url or Follow, or on a <Link>.")
    if expect := attributes.get("Expect"):
        is_paged = "Next" in attributes or element.all("Next")
        if not (_change_link(element, steps, -1, expect=expect) or is_paged):
            problems.error(element.line, "Expect belongs on an element with Url, Follow or Next, or on a <Link>.")
    return tuple(steps)


def _change_link(element: Element, steps: list[Step], which: int, **changes: Any) -> bool:
    """Applies an element's own attributes to one of its links. Returns False if it has none."""
    if element.tag == "Wiccap" and not any(isinstance(step, Link) for step in steps):
        steps.insert(0, Link(url=""))
    links = [(index, step) for index, step in enumerate(steps) if isinstance(step, Link)]
    if links:
        index, link = links[which]
        steps[index] = replace(link, **changes)
    return bool(links)


def read_next(element: Element, problems: RuleProblems) -> Next | None:
    found = [
        Next(
            _link(way, problems) if way.tag == "Link" else Link(render=True, actions=(_action(way),)),
            int(long.attributes.get("Start", 2)),
            number(long, "Step") or 1,
            flag(long, "IgnorePager"),
        )
        for long in element.all("Next")
        for way in long.all("Link", "Click")[:1]
    ]
    if "Next" in element.attributes:
        found.append(Next(Link(locators=(ByPath(css=element.attributes["Next"]),))))
    if len(found) > 1:
        problems.error(element.line, "A Region has one Next. Remove the others.")
    if found and not found[0].link.expect and (expect := _expect_of_next(element)):
        return replace(found[0], link=replace(found[0].link, expect=expect))
    return found[0] if found else None


def _expect_of_next(region: Element) -> str | None:
    """Returns the Expect of a Region's <Next>, or that of a Region whose only link is its Next."""
    has_own_link = any(isinstance(step, Link) for step in read_steps(region, RuleProblems()))
    holders = region.all("Next") if has_own_link else [*region.all("Next"), region]
    return next((holder.attributes["Expect"] for holder in holders if "Expect" in holder.attributes), None)


def read_form(element: Element, problems: RuleProblems) -> Form:
    inputs: dict[str, Input] = {}
    for entry in element.all("Input"):
        name, each = entry.attributes.get("Name", ""), flag(entry, "Each")
        values = tuple(value.text for value in entry.all("Value"))
        if values and entry.text:
            problems.error(entry.line, f"Input {name} has both text and <Value>s. Keep one of the two.")
        if name in inputs:
            problems.error(entry.line, f"Input {name} is given twice. List its values as <Value>s in one Input.")
        inputs[name] = Input(name, values or (() if each and not entry.text else (entry.text,)), each)
    return Form(element.attributes.get("Css"), element.attributes.get("Click"), tuple(inputs.values()))


def read_headers(element: Element, problems: RuleProblems) -> tuple[tuple[str, str], ...]:
    headers = tuple((header.attributes.get("Name", ""), header.text) for header in element.all("Header"))
    for name, value in headers:
        if name and (not _HEADER_NAME.fullmatch(name) or "\n" in value):
            problems.error(element.line, f"Header {name!r} needs a name like X-Api-Key and a value on one line.")
    return headers


def read_token(element: Element, problems: RuleProblems) -> tuple[Locator, ...]:
    locators = _short_locators(element, problems)
    locators += [found for child in element.all("Locator") for found in _locator(child, problems)]
    if not locators or any(isinstance(locator, ByValue) for locator in locators):
        problems.error(element.line, 'A Token needs a locator, as in <Token Json="access_token"/>.')
    return tuple(locators)


def _short_locators(element: Element, problems: RuleProblems) -> list[Locator]:
    get = element.attributes.get
    css, xpath, attr, label = get("Css"), get("XPath"), get("Attr"), get("Label")
    if css and xpath:
        problems.error(element.line, "Give Css or XPath, not both. To chain them, use <Locator>s in a <Mapping>.")
    locators = _sources(element, problems)
    if flag(element, "Main"):
        locators.append(ByMain())
    if css or xpath:
        locators.append(ByPath(css, None if css else xpath, None if label else attr))
    if label:
        locators.append(ByLabel(label))
    if attr and (label or not (css or xpath)):
        locators.append(ByPath(attr=attr))
    if get("Begin") is not None or get("End") is not None:
        sensitive = get("Case") == "Sensitive"
        locators.append(ByPattern(Pattern(get("Begin", ""), 1, sensitive), Pattern(get("End", ""), 1, sensitive)))
    elif get("Case") and not element.all("LocatorPattern"):
        problems.error(element.line, "Case applies to Begin and End. Move it to the pattern, or use (?i) in a Regex.")
    if json := get("Json"):
        locators.append(ByJson(json))
    if regex := get("Regex"):
        locators.append(ByRegex(regex))
    return locators


def _sources(element: Element, problems: RuleProblems) -> list[Locator]:
    """Returns the short form's locators that take their text from elsewhere than the scope."""
    value, name = element.attributes.get("Value"), element.attributes.get("Input")
    if value and any(other in element.attributes for other in ("Input", "Css", "XPath", "Label", "Attr")):
        message = "Value takes the place of Input, Css, XPath, Label and Attr. For a miss, use Default."
        problems.error(element.line, message)
    if value:
        return [ByValue(value)]
    return [ByInput(name)] if name else []


def _mapping(element: Element, problems: RuleProblems) -> list[Step]:
    if element.tag == "Link":
        return [_link(element, problems)]
    if element.tag == "Locator":
        return list(_locator(element, problems))
    return [step for child in element.children for step in _mapping(child, problems)]


def _locator(element: Element, problems: RuleProblems) -> list[Locator]:
    locators = _short_locators(element, problems)
    locators += [_patterns(patterns, element) for patterns in element.all("LocatorPattern")]
    choices = [_mapping(choice, problems) for choice in element.all("Locator", "Mapping")]
    kind = element.attributes.get("Type")
    if choices and kind != "FirstOf":
        problems.error(element.line, 'Only Type="FirstOf" holds other Locators. Chain them in a <Mapping>.')
    elif any(isinstance(step, Link) for choice in choices for step in choice):
        problems.error(element.line, "FirstOf can't hold a Link. Put the FirstOf inside the Link.")
    elif choices:
        locators.append(FirstOf(tuple(tuple(cast(list[Locator], choice)) for choice in choices)))
    if kind and not any(type(locator).__name__ == kind for locator in locators):
        problems.error(element.line, f'A Locator of Type="{kind}" needs {_LOCATOR_NEEDS[kind]}.')
    return locators


def _patterns(element: Element, locator: Element) -> ByPattern:
    shared_case = element.attributes.get("Case", locator.attributes.get("Case"))

    def pattern(tag: str) -> Pattern:
        for found in element.all(tag):
            sensitive = found.attributes.get("Case", shared_case) == "Sensitive"
            return Pattern(found.text, number(found, "Repeat") or 1, sensitive)
        return Pattern()

    return ByPattern(pattern("BeginPattern"), pattern("EndPattern"))


def _link(element: Element, problems: RuleProblems) -> Link:
    get = element.attributes.get
    forms, bodies = element.all("Form"), element.all("Body")
    actions = tuple(map(_action, element.all("Click", "LoadMore", "Scroll")))
    link = Link(
        url=element.text or get("Template"),
        locators=tuple(found for child in element.all("Locator") for found in _locator(child, problems)),
        form=read_form(forms[0], problems) if forms else None,
        headers=read_headers(element, problems),
        body=bodies[0].text if bodies else None,
        render=flag(element, "Render") or bool(get("WaitFor") or actions),
        wait_for=get("WaitFor"),
        actions=actions,
        own_session=get("Session") == "Own",
        expect=get("Expect"),
    )
    _check_link(element, link, problems)
    return link


def _action(element: Element) -> Action:
    return Action(cast(Any, element.tag), element.attributes.get("Css"), number(element, "MaxTimes"))


def _check_link(element: Element, link: Link, problems: RuleProblems) -> None:
    get = element.attributes.get
    forms, bodies = element.all("Form"), element.all("Body")
    held = {"Static": bool(element.text), "Dynamic": bool(element.all("Locator")), "Form": bool(forms)}
    if (kind := get("Type")) and [name for name, present in held.items() if present] != [kind]:
        wanted = {"Static": "a URL as its text", "Dynamic": "a <Locator>", "Form": "a <Form>"}[kind]
        problems.error(element.line, f'A Link of Type="{kind}" holds {wanted}, and no other kind of target.')
    if get("Template") and kind != "Dynamic":
        problems.error(element.line, 'Template belongs on a Link of Type="Dynamic".')
    if len(forms) + len(bodies) > 1:
        problems.error(element.line, "A Link holds one <Form> or one <Body>. Remove the others.")
