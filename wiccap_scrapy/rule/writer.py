"""Writes a rule as XML that reads back to the same rule, in the short form where there is one."""

import re
from collections.abc import Iterable, Mapping
from xml.sax.saxutils import escape, quoteattr

from wiccap_scrapy.rule.errors import RuleProblems
from wiccap_scrapy.rule.mapping_reader import read_steps
from wiccap_scrapy.rule.model import (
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
    Layout,
    Link,
    Locator,
    Login,
    Next,
    Node,
    Pattern,
    Rule,
    Step,
)
from wiccap_scrapy.rule.source import Element

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # No rule can hold these.
_Attributes = Mapping[str, str | int | bool | None]


def write_rule(rule: Rule) -> str:
    preamble: list[str] = []
    for param in rule.params:
        attributes = {"Name": param.name, "Default": param.default, "Description": param.description}
        preamble += _commented("Param", attributes, [], param.layout)
    if login := rule.login:
        settings = {
            "Url": login.url,
            "LoggedOut": login.logged_out,
            "Render": login.render,
            "WaitFor": login.wait_for,
        }
        preamble += _commented("Login", settings, _login_content(login), login.layout)
    preamble += _headers(rule.headers)
    lines = _node(rule.root, None, {"Hosts": " ".join(rule.hosts) or None}, preamble)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""])


def short_form(steps: tuple[Step, ...]) -> dict[str, str] | None:
    """Returns the attributes that stand for these steps, if any do."""
    attributes: dict[str, str] = {}
    for step in steps:
        attributes |= _present(_link_attributes(step) if isinstance(step, Link) else _locator_attributes(step))
    problems = RuleProblems()
    reread = read_steps(Element("Wiccap", attributes, 0), problems)
    return attributes if reread == steps and not problems else None


def _node(node: Node, parent: Node | None, extra: _Attributes, preamble: list[str]) -> list[str]:
    short, long = _split_steps(node)
    short_next = _short_next(node.next) if node.next else None
    repeats_by_default = node.kind == "Record" and parent is not None and parent.kind == "Region"
    attributes: _Attributes = {
        "Name": None if node.name == node.type else node.name,
        "Type": node.type,
        "Group": node.group,
        **short,
        **extra,
        "Like": node.like,
        "MaxDepth": node.max_depth,
        "Next": short_next,
        "MaxPages": node.max_pages,
        "NoResults": node.no_results,
        "Total": node.total,
        "Order": node.order,
        "Repetitive": str(node.repetitive) if node.repetitive != repeats_by_default or node.takes_first_match else None,
        "Siblings": node.siblings,
        "Key": ", ".join(node.key) or None,
        "NumOfItem": node.num_of_item,
        "TagFilter": (node.states_tag_filter and "On") if node.tag_filter else "Off",
        "Multiple": node.multiple,
        "Replace": node.replace,
        "With": node.replace_with,
        "Join": node.join,
        "As": node.convert_to,
        "Locale": node.locale,
        "Format": node.format,
        "Default": node.default,
        "Required": node.required,
        "Optional": node.optional,
        "Description": node.description,
    }
    content = list(preamble)
    if long:
        content += _element("Mapping", {}, _steps(long))
    if node.next and not short_next:
        content += _long_next(node.next)
    for child in node.children:
        content += _node(child, node, {}, [])
    return _commented(node.kind, attributes, content, node.layout)


def _split_steps(node: Node) -> tuple[dict[str, str], tuple[Step, ...]]:
    """Returns the attributes for the steps that are written short, and the steps that go in a <Mapping>."""
    steps = node.steps
    if not node.layout.long_form and (short := short_form(steps)) is not None:
        return short, ()
    if steps and isinstance(steps[0], Link) and steps[0].url == "" and (short := short_form(steps[:1])):
        return short, steps[1:]  # The start page has no Url, so only the root can say this.
    return {}, steps


def _long_next(paging: Next) -> list[str]:
    counting = {"Start": None if paging.start == 2 else paging.start, "Step": paging.step if paging.step > 1 else None}
    attributes: _Attributes = {**counting, "IgnorePager": paging.ignore_pager}
    if paging.button:
        return _element("Next", {**attributes, "Expect": paging.link.expect}, [_leaf("Click", {"Css": paging.button})])
    return _element("Next", attributes, _link(paging.link))


def _short_next(paging: Next) -> str | None:
    css = _present(_link_attributes(paging.link)).get("Follow")
    return css if paging == Next(Link(locators=(ByPath(css=css),))) else None


def _link_attributes(link: Link) -> _Attributes:
    follow = link.locators[0].css if link.locators and isinstance(link.locators[0], ByPath) else None
    return {"Url": link.url or None, "Follow": follow, **_link_options(link)}


def _link_options(link: Link) -> _Attributes:
    """Returns the attributes that a link has in both forms."""
    session = link.own_session and "Own"
    return {"Render": link.render, "WaitFor": link.wait_for, "Session": session, "Expect": link.expect}


def _locator_attributes(locator: Locator) -> _Attributes:
    match locator:
        case ByPath(css, xpath, attr):
            return {"Css": css, "XPath": xpath, "Attr": attr}
        case ByPattern(begin, end):
            return {"Begin": begin.text, "End": end.text, "Case": begin.case_sensitive and "Sensitive"}
        case ByLabel(label):
            return {"Label": label}
        case ByRegex(regex):
            return {"Regex": regex}
        case ByJson(json):
            return {"Json": json}
        case ByInput(name):
            return {"Input": name}
        case ByValue(template):
            return {"Value": template}
        case ByMain():
            return {"Main": True}
    return {}


def _steps(steps: Iterable[Step]) -> list[str]:
    return [line for step in steps for line in (_link(step) if isinstance(step, Link) else _locator(step))]


def _locator(locator: Locator) -> list[str]:
    kind = {"Type": type(locator).__name__}
    if isinstance(locator, ByPattern):
        patterns = [_pattern("BeginPattern", locator.begin), _pattern("EndPattern", locator.end)]
        return _element("Locator", kind, _element("LocatorPattern", {}, patterns))
    if isinstance(locator, FirstOf):
        choices = [
            _steps(choice) if len(choice) == 1 else _element("Mapping", {}, _steps(choice))
            for choice in locator.choices
        ]
        return _element("Locator", kind, [line for choice in choices for line in choice])
    return _element("Locator", {**kind, **_locator_attributes(locator)}, [])


def _pattern(tag: str, pattern: Pattern) -> str:
    attributes = {
        "Repeat": pattern.repeat > 1 and pattern.repeat,
        "Case": pattern.case_sensitive and "Sensitive",
    }
    return _leaf(tag, attributes, pattern.text)


def _link(link: Link) -> list[str]:
    attributes = {"Type": link.type, "Template": link.url if link.locators else None, **_link_options(link)}
    content = _steps(link.locators) + (_form(link.form) if link.form else [])
    content += _headers(link.headers)
    if link.body is not None:
        content.append(_leaf("Body", {}, link.body))
    content += [_leaf(action.kind, {"Css": action.css, "MaxTimes": action.max_times}) for action in link.actions]
    if link.type != "Static":
        return _element("Link", attributes, content)
    url = link.url or ""
    return _element("Link", attributes, [_text(url), *content]) if content else [_leaf("Link", attributes, url)]


def _login_content(login: Login) -> list[str]:
    content = [line for form in login.forms for line in _form(form)] + _headers(login.headers)
    if login.body is not None:
        content.append(_leaf("Body", {}, login.body))
    if login.token:
        short = short_form(login.token)
        content += _element("Token", short or {}, [] if short else _steps(login.token))
    return content


def _headers(headers: Iterable[tuple[str, str]]) -> list[str]:
    return [_leaf("Header", {"Name": name}, value) for name, value in headers]


def _form(form: Form) -> list[str]:
    inputs = [line for entry in form.inputs for line in _input(entry)]
    return _element("Form", {"Css": form.css, "Click": form.click}, inputs)


def _input(entry: Input) -> list[str]:
    attributes: _Attributes = {"Name": entry.name, "Each": entry.each}
    if len(entry.values) == 1 and not entry.each:
        return [_leaf("Input", attributes, entry.values[0])]
    return _element("Input", attributes, [_leaf("Value", {}, value) for value in entry.values])


def _commented(tag: str, attributes: _Attributes, content: list[str], layout: Layout) -> list[str]:
    lines = _element(tag, attributes, content + [f"<!--{text}-->" for text in layout.comments_inside])
    lines[-1] += "".join(f" <!--{text}-->" for text in layout.comments_beside)
    return [f"<!--{text}-->" for text in layout.comments_before] + lines


def _element(tag: str, attributes: _Attributes, content: list[str]) -> list[str]:
    if not content:
        return [_leaf(tag, attributes)]
    return [f"<{_opening(tag, attributes)}>", *(f"  {line}" for line in content), f"</{tag}>"]


def _leaf(tag: str, attributes: _Attributes, text: str = "") -> str:
    opening = _opening(tag, attributes)
    return f"<{opening}>{_text(text)}</{tag}>" if text else f"<{opening}/>"


def _opening(tag: str, attributes: _Attributes) -> str:
    # ">" needs no escape in an attribute, and selectors read better without one.
    pairs = (f"{name}={quoteattr(value).replace('&gt;', '>')}" for name, value in _present(attributes).items())
    return " ".join([tag, *pairs])


def _present(attributes: _Attributes) -> dict[str, str]:
    return {name: str(value) for name, value in attributes.items() if value is not None and value is not False}


def _text(text: str) -> str:
    if text == text.strip() and "<" not in text:
        return escape(text, {"\r": "&#13;"})
    return "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>").replace("\r", "]]>&#13;<![CDATA[") + "]]>"
