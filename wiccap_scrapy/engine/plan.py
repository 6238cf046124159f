"""A compiled rule: Likes expanded, branches selected, the query bound, selectors and processors resolved."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wiccap_scrapy.engine.boundary import Boundary
from wiccap_scrapy.engine.conditions import Condition, Test
from wiccap_scrapy.engine.items import ItemProcessor
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.templates import TOKEN
from wiccap_scrapy.engine.work import Fetch, Slot, Task
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.errors import RuleProblem
from wiccap_scrapy.rule.model import Node, Rule


@dataclass(frozen=True)
class Stage:
    """What a node does on one page: it locates, then follows a link, unless this is its last page."""

    finder: Finder | None
    link: LinkPlan | None = None
    follows_every_link: bool = False
    is_per_match: bool = False  # From this link on, each page belongs to one Record or one value.


@dataclass(eq=False)
class NodePlan:
    id: int
    node: Node
    parent: "NodePlan | None"
    stages: list[Stage] = field(default_factory=list)
    children: list["NodePlan"] = field(default_factory=list)
    is_list: bool = False  # A Region that is written as the array of its one Record.
    is_recursive: bool = False  # Its children are those of an ancestor.
    in_cycle: bool = False
    likes: tuple[Node, ...] = ()  # What its Like names, and what that one's names in turn.
    has_many_starts: bool = False  # A root that is read from each address of a list.
    processor: ItemProcessor | None = None
    default: Any = None
    next_link: LinkPlan | None = None
    next_page_finder: Finder | None = None
    no_results: Css | None = None
    unselected: tuple[str, ...] = ()  # Its Items that `select` leaves out, and that are read for a Total or a Value.
    params: Mapping[str, str | None] | None = None  # An Item with a Value has them.
    is_quoted: bool = False  # A later Item's Value names this one.
    is_timestamp: bool = False  # Its value depends on the time of the fetch, so it differs in every run.
    incidental: frozenset[str] = frozenset()  # Its Items with a Value, which don't make a Record real or new.
    # The query's conditions go by their places in Plan.query.
    tests: dict[int, Test] = field(default_factory=dict)  # Those on this Item.
    holds: frozenset[int] = frozenset()  # Those on this node, or on one below it.
    needs: frozenset[int] = frozenset()  # Those that each object of this node must meet for its Record to stay.

    def __post_init__(self) -> None:
        self.name = self.node.name
        self.path: str = f"{self.parent.path}/{self.name}" if self.parent else self.name
        self.is_item = self.node.kind == "Item"
        self.is_timestamp = self.node.counts_from_fetch
        self.is_record = self.node.kind == "Record"
        self.repeats = self.node.repetitive or (self.node.multiple and self.node.join is None)

    @cached_property
    def item_names(self) -> list[tuple[int, str]]:
        """The ids and names of its Items."""
        return [(child.id, child.name) for child in self.children if child.is_item]

    @property
    def loads_only_some(self) -> bool:
        """Whether a MaxTimes limits what the browser loads on the page where this node is read."""
        links = next((each.stages[:-1] for each in (self, *self.ancestors()) if len(each.stages) > 1), [])
        actions = (action for stage in links if stage.link for action in stage.link.link.actions)
        return any(action.max_times is not None and action.kind != "Click" for action in actions)

    def ancestors(self) -> Iterator["NodePlan"]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def walk(self) -> Iterator["NodePlan"]:
        yield self
        for child in self.children:
            if child.parent is self:
                yield from child.walk()

    def reachable(self) -> set["NodePlan"]:
        """This node and all below it. Unlike `walk`, it also follows a Like back up the rule."""
        found, waiting = set(), [self]
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += node.children
        return found


@dataclass(frozen=True)
class LoginPlan:
    opening: LinkPlan  # The first request: for the login page, or with the Body.
    forms: tuple[LinkPlan, ...]
    token: Finder | None


@dataclass(frozen=True)
class Plan:
    rule: Rule
    nodes: list[NodePlan]
    start: Fetch
    boundary: Boundary
    login: LoginPlan | None
    login_url: str | None
    secrets: Mapping[str, str]  # The stand-in that tasks carry, for each environment variable and for the TOKEN.
    warnings: tuple[RuleProblem, ...]
    query: tuple[Condition, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    own_hosts: frozenset[str] = frozenset()  # Those of the start page, the Login and the Static links.
    further_hosts: frozenset[str] = frozenset()  # Those in Hosts.

    @property
    def variables(self) -> dict[str, str]:
        """The stand-ins of the environment variables alone."""
        return {name: stand_in for name, stand_in in self.secrets.items() if name != TOKEN}

    @property
    def root(self) -> NodePlan:
        return self.nodes[0]

    def first_task(self) -> Task:
        return Task(self.start, (Slot(b"", 0, 1),))

    @cached_property
    def has_own_sessions(self) -> bool:
        links = (link for node in self.nodes for link in (node.next_link, *(stage.link for stage in node.stages)))
        return any(link and link.link.own_session for link in links)

    def locate(self, node: NodePlan) -> str:
        return f"{node.path} ({self.rule.origin}, line {node.node.layout.line})"

    def problem(self, code: Code, node: NodePlan, url: str | None, message: str = "", count: int = 1) -> Problem:
        """A problem of one of this plan's nodes, with the node's place in the rule file."""
        return Problem(code, message, node.path, url, self.rule.origin, node.node.layout.line, count)
