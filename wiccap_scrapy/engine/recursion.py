"""Stops a recursion that keeps coming back to the same pages by other ways."""

from collections.abc import Container

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES, NoPage, digest
from wiccap_scrapy.problems import Code

MAX_RETURNS = 100
STOPPED = NoPage(
    f"The recursion was stopped, as it came to one page {MAX_RETURNS} times, each by another way. "
    "Narrow its link, so that it only leads down. To lift this limit, give the Like a MaxDepth.",
    code=Code.RECURSION_LIMIT,
)


def count_arrival(node: NodePlan, address: bytes, url: str, visited: Container[str]) -> tuple[list[str], bool]:
    """Counts a page from which a recursion goes on. Returns the visits to store, and whether it may go on."""
    top = [each for each in (node, *node.ancestors()) if each.in_cycle][-1]
    if all(each.node.max_depth for each in top.walk() if each.is_recursive):
        return [], True
    # Each node above has a part of the address for its position and for each stage. The root lacks two of those.
    parts = sum(1 + len(above.stages) for above in top.ancestors()) - 2
    parts = max(parts, 0)
    if any(each.has_many_starts for each in (top, *top.ancestors())):
        parts += 1  # For the place in the list of start addresses.
    recursion = [top.id, address[: parts * PART_BYTES].hex()]
    stopped = digest(recursion)
    if stopped in visited:
        return [], False
    arrivals = (digest([recursion, node.id, url, count]) for count in range(MAX_RETURNS))
    mark = next((arrival for arrival in arrivals if arrival not in visited), stopped)
    return [mark], mark != stopped
