"""Tells an outage, which fails a run and keeps its old files, from a few failed fetches, which leave it incomplete."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.problems import Code, Problem

_MANY = 3


@dataclass(slots=True)
class _Link:
    """The fetches of one link of a node, or of its list's later pages."""

    tried: int = 0
    failed: int = 0
    first_failed: str = ""


class FetchCounts:
    """How often each link of the rule was followed, and how often that gave no page."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._links: dict[tuple[int, int, bool], _Link] = defaultdict(_Link)

    def add(self, url: str, has_failed: bool, slots: Iterable[tuple[int, int, bool]]) -> None:
        for node, stage, is_later_page in slots:
            link = self._links[node, stage, is_later_page]
            link.tried += 1
            if has_failed:
                link.failed += 1
                link.first_failed = link.first_failed or url

    def failed_paths(self) -> set[str]:
        """Returns the nodes that lie behind a fetch that failed."""
        return {each.path for node, _, _ in self._failed_links() for each in node.reachable()}

    def lost_items(self) -> Counter[str]:
        """Returns, by an Item's path, how many of its values lay on pages that could not be fetched."""
        lost: Counter[str] = Counter()
        for node, is_later_page, link in self._failed_links():
            if not is_later_page:
                lost.update({each.path: link.failed for each in _needed_with(node) if each.is_item})
        return lost

    def outages(self, are_errors_allowed: bool) -> list[Problem]:
        """Returns a problem for each node that has lost too much. Allowed errors excuse all but a total loss."""
        found = []
        for node, is_later_page, link in self._failed_links():
            pages = "later pages" if is_later_page else "pages"
            message = f"{link.failed:,} of its {link.tried:,} {pages} could not be fetched."
            required = [each for each in _needed_with(node) if each.node.required and not is_later_page]
            if link.failed == link.tried >= _MANY or (_is_out(node, link) and not are_errors_allowed):
                found.append(self._plan.problem(Code.OUTAGE, node, link.first_failed, message))
            elif required and node.parent and not are_errors_allowed:  # One of many starts is one error.
                message = f"It is Required, and {message}"
                found.append(self._plan.problem(Code.OUTAGE, required[0], link.first_failed, message))
        return found

    def _failed_links(self) -> Iterator[tuple[NodePlan, bool, _Link]]:
        for (node_id, _, is_later_page), link in sorted(self._links.items()):
            node = self._plan.nodes[node_id]
            is_only_start = not (node.parent or is_later_page or node.has_many_starts)  # It has a failure of its own.
            if link.failed and not is_only_start:
                yield node, is_later_page, link


def _is_out(node: NodePlan, link: _Link) -> bool:
    if link.failed >= _MANY:
        return 2 * link.failed >= link.tried
    if link.failed < link.tried:
        return False
    # One lost page is an outage only if it is a whole part of the site, and not one Record's or one value's.
    is_small = node.is_item or any(each.node.repetitive for each in node.ancestors())
    return link.failed > 1 or not (is_small or node.node.optional)


def _needed_with(node: NodePlan) -> Iterator[NodePlan]:
    """Yields the node and those below it, but none inside Records whose number is unknown."""
    yield node
    if not node.repeats or any(stage.is_per_match for stage in node.stages):
        for child in node.children:
            if child.parent is node:
                yield from _needed_with(child)
