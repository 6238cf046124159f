"""Reads a rule file into the rule tree, and notes every problem on the way."""

import re
from pathlib import Path
from typing import cast

from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem, RuleProblems
from wiccap_scrapy.rule.mapping_reader import flag, number, read_form, read_headers, read_next, read_steps, read_token
from wiccap_scrapy.rule.model import FORMAT_VERSION, Kind, Layout, Login, Node, Param, Rule
from wiccap_scrapy.rule.schema import conform
from wiccap_scrapy.rule.source import MAX_RULE_BYTES, Element, parse_source

LOGICAL = ("Section", "Region", "Record", "Item")
_HAVE_LAYOUT = (*LOGICAL, "Param", "Login")


def read_rule_file(path: Path) -> Rule:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_RULE_BYTES + 1)
    except OSError as error:
        message = f"Can't read the rule: {error.strerror}."
        raise RuleError(str(path), [RuleProblem(0, message, Code.RULE_UNREADABLE)]) from None
    return read_rule(data, path)


def read_rule(data: bytes | str, path: Path | None = None) -> Rule:
    """Returns the rule with its problems in it, for the compiler to report. Raises only if there is no tree."""
    origin = str(path or "<rule>")
    root = parse_source(data, origin)
    if root.tag != "Wiccap":
        raise RuleError(origin, [RuleProblem(root.line, f"A rule starts with <Wiccap>, not <{root.tag}>.")])
    version = root.attributes.get("Version", "").strip()
    if re.fullmatch("[0-9]{1,9}", version) and int(version) > FORMAT_VERSION:
        message = f"The rule has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade it."
        raise RuleError(origin, [RuleProblem(root.line, message, Code.LATER_FORMAT)])
    problems = RuleProblems()
    conform(root, problems)
    logins = [_login(login, problems) for login in root.all("Login")]
    for extra in logins[1:]:
        problems.error(extra.layout.line, "A rule has one Login. Remove the others.")
    return Rule(
        root=_node(root, None, problems),
        params=tuple(_param(param, problems) for param in root.all("Param")),
        hosts=tuple(root.attributes.get("Hosts", "").replace(",", " ").split()),
        login=logins[0] if logins else None,
        headers=read_headers(root, problems),
        path=path,
        problems=tuple(problems),
        source=data,
    )


def _node(element: Element, parent: Element | None, problems: RuleProblems) -> Node:
    get = element.attributes.get
    name = get("Name", get("Type", "" if element.tag == "Item" else element.tag)).strip()
    in_region = element.tag == "Record" and parent is not None and parent.tag == "Region"
    node = Node(
        kind=cast(Kind, element.tag),
        name=name,
        steps=read_steps(element, problems),
        children=tuple(_node(child, element, problems) for child in element.all(*LOGICAL)),
        description=" ".join(filter(None, (get("Description"), get("Desc")))) or None,
        group=get("Group"),
        required=flag(element, "Required"),
        optional=flag(element, "Optional"),
        like=get("Like", "").strip() or None,
        max_depth=number(element, "MaxDepth"),
        next=read_next(element, problems),
        max_pages=number(element, "MaxPages"),
        no_results=get("NoResults"),
        total=get("Total", "").strip() or None,
        order=get("Order"),
        repetitive=flag(element, "Repetitive", default=in_region),
        siblings=flag(element, "Siblings"),
        key=tuple(part.strip() for part in get("Key", "").split(",") if part.strip()),
        num_of_item=number(element, "NumOfItem"),
        type=get("Type"),
        tag_filter=get("TagFilter") != "Off",
        states_tag_filter=get("TagFilter") == "On",
        multiple=flag(element, "Multiple"),
        convert_to=get("As"),
        locale=get("Locale"),
        format=get("Format"),
        default=get("Default"),
        replace=get("Replace"),
        replace_with=get("With"),
        join=get("Join"),
        layout=_layout(element),
    )
    if node.takes_first_match and get("Repetitive") is None:
        problems.warn(
            node.layout.line,
            f"{name} gives only its first match. For a list, put it in a <Region>. "
            'If one is all you want, add Repetitive="False".',
        )
    return node


def _param(element: Element, problems: RuleProblems) -> Param:
    get = element.attributes.get
    if get("Name", "").isspace():
        problems.error(element.line, "This Param's Name is blank. Give it one.")
    return Param(get("Name", "").strip(), get("Default"), get("Description"), _layout(element))


def _login(element: Element, problems: RuleProblems) -> Login:
    get = element.attributes.get
    forms = [read_form(form, problems) for form in element.all("Form")]
    bodies, tokens = element.all("Body"), element.all("Token")
    login = Login(
        form=forms[0] if forms else None,
        later_forms=tuple(forms[1:]),
        url=get("Url"),
        logged_out=get("LoggedOut"),
        render=flag(element, "Render") or bool(get("WaitFor")),
        wait_for=get("WaitFor"),
        headers=read_headers(element, problems),
        body=bodies[0].text if bodies else None,
        token=read_token(tokens[0], problems) if tokens else (),
        layout=_layout(element),
    )
    if not (forms or bodies or tokens):
        problems.error(element.line, "<Login> must hold one <Form> for each of its pages, or a <Body> or a <Token>.")
    if len(tokens) > 1:
        problems.error(element.line, "A Login holds one <Token>. Remove the others.")
    if len(bodies) > 1 or (bodies and forms):
        problems.error(element.line, "A Login holds <Form>s or one <Body>. Remove the others.")
    if bodies and login.render:
        problems.error(element.line, "A Login with a <Body> needs no browser. Take Render and WaitFor off it.")
    return login


def _layout(element: Element) -> Layout:
    in_mapping = [
        comment
        for child in element.children
        if child.tag not in _HAVE_LAYOUT
        for part in child.walk()
        for comment in (*part.comments_before, *part.comments_inside, *part.comments_beside)
    ]
    return Layout(
        line=element.line,
        long_form=bool(element.all("Mapping")),
        comments_before=tuple(element.comments_before),
        comments_beside=tuple(element.comments_beside),
        comments_inside=(*in_mapping, *element.comments_inside),
    )
