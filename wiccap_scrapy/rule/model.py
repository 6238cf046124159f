"""The frozen rule tree. The short and the long form of a rule both read into it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from wiccap_scrapy.rule.errors import RuleProblem

FORMAT_VERSION = 1
TYPED = ("Integer", "Decimal", "Price", "Boolean", "Date", "DateTime")  # Of the values of As.
RELATIVE = "Relative"  # A Format.

Kind: TypeAlias = Literal["Wiccap", "Section", "Region", "Record", "Item"]


@dataclass(frozen=True)
class Pattern:
    text: str = ""
    repeat: int = 1
    case_sensitive: bool = False


@dataclass(frozen=True)
class ByPattern:
    begin: Pattern = Pattern()
    end: Pattern = Pattern()


@dataclass(frozen=True)
class ByPath:
    css: str | None = None
    xpath: str | None = None
    attr: str | None = None


@dataclass(frozen=True)
class ByLabel:
    label: str


@dataclass(frozen=True)
class ByRegex:
    regex: str


@dataclass(frozen=True)
class ByJson:
    json: str


@dataclass(frozen=True)
class ByInput:
    input: str


@dataclass(frozen=True)
class ByValue:
    value: str


@dataclass(frozen=True)
class ByMain:
    """The main content."""


@dataclass(frozen=True)
class FirstOf:
    choices: tuple[tuple["Locator", ...], ...]


Locator: TypeAlias = ByPattern | ByPath | ByLabel | ByRegex | ByJson | ByInput | ByValue | ByMain | FirstOf


@dataclass(frozen=True)
class Input:
    name: str
    values: tuple[str, ...] = ()
    each: bool = False


@dataclass(frozen=True)
class Form:
    css: str | None = None
    click: str | None = None
    inputs: tuple[Input, ...] = ()


@dataclass(frozen=True)
class Action:
    """Something to do in the browser before a rendered page is read."""

    kind: Literal["Click", "LoadMore", "Scroll"]
    css: str | None = None
    max_times: int | None = None


@dataclass(frozen=True)
class Link:
    """Static with a `url`, Dynamic with `locators` (`url` is then a template), or a `form`."""

    url: str | None = None
    locators: tuple[Locator, ...] = ()
    form: Form | None = None
    headers: tuple[tuple[str, str], ...] = ()
    body: str | None = None
    render: bool = False
    wait_for: str | None = None
    actions: tuple[Action, ...] = ()
    own_session: bool = False
    expect: str | None = None

    @property
    def type(self) -> Literal["Static", "Dynamic", "Form"]:
        return "Form" if self.form else "Dynamic" if self.locators else "Static"


Step: TypeAlias = Link | Locator


@dataclass(frozen=True)
class Next:
    link: Link
    start: int = 2
    step: int = 1
    ignore_pager: bool = False

    @property
    def button(self) -> str | None:
        """The selector of the button that turns the page. Such a Next's link has that Click, and no target."""
        link = self.link
        return link.actions[0].css if link.actions and link.type == "Static" and link.url is None else None


@dataclass(frozen=True)
class Layout:
    """Where and how an element was written. It has no bearing on what the rule means."""

    line: int = 0
    long_form: bool = False
    comments_before: tuple[str, ...] = ()
    comments_beside: tuple[str, ...] = ()
    comments_inside: tuple[str, ...] = ()


@dataclass(frozen=True)
class Node:
    kind: Kind
    name: str
    steps: tuple[Step, ...] = ()
    children: tuple["Node", ...] = ()
    description: str | None = None
    group: str | None = None
    required: bool = False
    optional: bool = False
    like: str | None = None
    max_depth: int | None = None
    # Region
    next: Next | None = None
    max_pages: int | None = None
    no_results: str | None = None
    total: str | None = None
    # Record
    repetitive: bool = False
    siblings: bool = False
    key: tuple[str, ...] = ()
    num_of_item: int | None = None
    # Item
    type: str | None = None
    tag_filter: bool = True
    multiple: bool = False
    convert_to: str | None = None
    locale: str | None = None
    format: str | None = None
    default: str | None = None
    states_tag_filter: bool = field(default=False, compare=False)  # It only silences a warning.
    layout: Layout = field(default=Layout(), compare=False)
    replace: str | None = None
    replace_with: str | None = None
    join: str | None = None
    order: str | None = None  # Of a Region: NewestFirst.

    @property
    def counts_from_fetch(self) -> bool:
        """A date that may be relative, such as "3 days ago"."""
        return self.convert_to in ("Date", "DateTime") and self.format == RELATIVE

    @property
    def takes_first_match(self) -> bool:
        """A single Record with a locator, which is easily taken for a list."""
        return self.kind == "Record" and not self.repetitive and any(not isinstance(s, Link) for s in self.steps)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Param:
    name: str
    default: str | None = None
    description: str | None = None
    layout: Layout = field(default=Layout(), compare=False)


@dataclass(frozen=True)
class Login:
    """Sends a `form` and its `later_forms`, page by page, or else one request with the `body`."""

    form: Form | None
    url: str | None = None
    logged_out: str | None = None
    render: bool = False
    wait_for: str | None = None
    layout: Layout = field(default=Layout(), compare=False)
    later_forms: tuple[Form, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    body: str | None = None
    token: tuple[Locator, ...] = ()  # These find {token} in the last answer.

    @property
    def forms(self) -> tuple[Form, ...]:
        return (self.form, *self.later_forms) if self.form else ()


@dataclass(frozen=True)
class Rule:
    """A site's logical tree, with the mapping from each node to the site's pages."""

    root: Node
    params: tuple[Param, ...] = ()
    hosts: tuple[str, ...] = ()
    login: Login | None = None
    path: Path | None = field(default=None, compare=False)
    problems: tuple[RuleProblem, ...] = field(default=(), compare=False)
    headers: tuple[tuple[str, str], ...] = ()
    source: bytes | str | None = field(default=None, compare=False, repr=False)  # What it was read from.

    @property
    def errors(self) -> list[RuleProblem]:
        """The reader's problems that are no warnings. The tree lacks the parts that they are about."""
        return [problem for problem in self.problems if not problem.is_warning]

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def origin(self) -> str:
        return str(self.path or "<rule>")
