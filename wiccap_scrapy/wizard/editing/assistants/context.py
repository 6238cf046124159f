"""What every tool is given and gives back, and which node a click belongs to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.counterparts import Entry
from wiccap_scrapy.analysis.resemblance import nodes_of
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.rule.model import ByPath, Link, Node, Rule, Step
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_node
from wiccap_scrapy.wizard.editing.assistants.selecting import selector_for_one
from wiccap_scrapy.wizard.editing.elements import element_of
from wiccap_scrapy.wizard.editing.pages import Pages
from wiccap_scrapy.wizard.editing.trial import Trial

OTHER_SCOPES = 12
_COMPARED_RECORDS = 500


class Pick(NamedTuple):
    element: int  # Its place among the page's elements.
    text: str | None = None  # A selected part of its text.
    earlier: int = 0  # How often that text stands in the element before the selection.


@dataclass(frozen=True)
class Done:
    rule: Rule
    selected: Place
    message: str
    page: Page | None = None  # To be shown now.
    notes: Mapping[Place, str] = field(default_factory=dict)
    rename: bool = False


@dataclass(frozen=True)
class Holder:
    """A node that can take a child for what was clicked."""

    place: Place
    node: Node
    scope: Scope
    peers: Sequence[Scope]  # Its other scopes, on any page.

    @cached_property
    def others(self) -> list[Scope]:
        return spread(self.peers, OTHER_SCOPES)

    @cached_property
    def index(self) -> TextIndex:
        return text_index_of(self.scope)

    @cached_property
    def entry(self) -> Entry:
        return Entry(self.scope)

    @cached_property
    def other_entries(self) -> list[Entry]:
        return [Entry(scope) for scope in (self.others if self.is_page else spread(self.peers, _COMPARED_RECORDS))]

    @property
    def is_page(self) -> bool:
        return isinstance(self.scope, WholePage)

    def path_to(self, element: Element) -> ByPath:
        """Return a locator for the element in this scope, which also works in the others if it can."""
        return ByPath(css=selector_for_one(self.index, element, self.others))


@dataclass(frozen=True)
class ToolContext:
    rule: Rule
    selected: Place
    page: Page
    pages: Pages

    @cached_property
    def trial(self) -> Trial:
        return Trial(self.rule, self.pages, self.page)

    @property
    def node(self) -> Node:
        return node_at(self.rule, self.selected)

    def element(self, pick: Pick) -> Element:
        return element_of(self.page, pick.element)

    def changed(self, node: Node, message: str) -> Done:
        """Return the result of putting this node in place of the selected one."""
        return Done(with_node(self.rule, self.selected, node), self.selected, message)

    def is_lost(self, place: Place) -> bool:
        """Tell whether the node was looked for, and found nowhere."""
        found, tried = self.trial.counts(place)
        return bool(tried) and not found

    def trial_of(self, rule: Rule) -> Trial:
        """Run a changed rule on the same pages, to check it."""
        return Trial(rule, self.pages, self.page)

    def holder(self, element: Element, accepts: Callable[[Place, Node], bool] = lambda *_: True) -> Holder:
        """Return the deepest accepted node around the element, by choice on the selected node's own branch."""
        found = []
        for place, node in places_in(self.rule.root):
            scopes = self.trial.scopes(place) if node.kind != "Item" and accepts(place, node) else []
            if scope := scope_around(element, [each for each in scopes if each.page is self.page]):
                found.append(Holder(place, node, scope, [each for each in scopes if each is not scope]))
        if not found:
            raise EditError(
                "The rule does not lead to this page yet. Go back, and use Follow link or Extract Sections on the "
                "link that leads here."
            )

        def rank(holder: Holder) -> tuple[bool, int]:
            shared = min(len(holder.place), len(branch))
            is_related = holder.place[:shared] == branch[:shared]
            # A node that is only planned has its parent's scope, and takes the click only if it was chosen.
            is_chosen = holder.place == branch[: len(holder.place)]
            return is_related and (is_chosen or bool(holder.node.steps)), len(holder.place)

        branch = self.selected[:-1] if self.node.kind == "Item" else self.selected
        return max(found, key=rank)

    def holder_at(self, place: Place, element: Element) -> Holder:
        """Return the node at this place, which must hold the element."""
        scopes = [scope for scope in self.trial.scopes(place) if scope.page is self.page]
        if scope_around(element, scopes) is None:
            name = node_at(self.rule, place).name
            raise EditError(f"That is not inside {name}. Click inside it, or select another node.")
        return self.holder(element, lambda other, _node: other == place)


def scope_around(element: Element, scopes: Sequence[Scope]) -> Scope | None:
    owners = {node: scope for scope in scopes for node in nodes_of(scope)}
    return next((owners[node] for node in (element, *element.ancestors) if node in owners), None)


def text_index_of(scope: Scope) -> TextIndex:
    return _page_index(scope.page) if isinstance(scope, WholePage) else TextIndex(scope)


@lru_cache(maxsize=8)
def _page_index(page: Page) -> TextIndex:
    return TextIndex(WholePage(page))


def link_at(element: Element) -> Element:
    """Return the link at or around the element, or the only one inside it."""
    inside = element.select("a[href]")
    link = element.closest("a[href], area[href], button, input[type=submit], input[type=image]")
    if link is None and len({each.attr("href") for each in inside}) != 1:
        raise EditError("That is not a link. Click the link itself.")
    return link or inside[0]


def is_unlocated(node: Node) -> bool:
    """Tell whether the node takes all of its parent's scope, or all of the page that it links to."""
    return not node.steps or isinstance(node.steps[-1], Link)


def steps_to_page(node: Node) -> tuple[Step, ...]:
    """Return the node's steps up to and including its last link. There are none if it has no link."""
    end = max((at + 1 for at, step in enumerate(node.steps) if isinstance(step, Link)), default=0)
    return node.steps[:end]
