"""Chooses the few further pages that the wizard fetches by itself, so that a rule is seen on more than one."""

from collections import defaultdict

from wiccap_scrapy.analysis.safe_links import is_action, is_page
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.wizard.editing.trial import PAGES_A_NODE, SAMPLE_PAGES, Trial


def further_samples(trial: Trial, table: NodePlan) -> list[Fetch]:
    """Returns the next pages of a table's list, and pages behind its rows, as far as it has too few of each."""
    nodes = {each.id for each in (*table.ancestors(), *table.walk()) if each is table or _is_read_with(each, table)}
    later: dict[int, list[Fetch]] = defaultdict(list)
    linked: dict[int, list[Fetch]] = defaultdict(list)
    for task in trial.unfetched:
        slot = task.slots[0]
        if slot.node in nodes and _is_harmless(task.fetch) and trial.taken[slot.node] < PAGES_A_NODE:
            if slot.page_number == 1:
                linked[slot.node].append(task.fetch)
            elif slot.page_number <= SAMPLE_PAGES:
                later[slot.node].append(task.fetch)
    # The list's pages come first, so that the details are drawn from all of them.
    if later:
        return [fetches[0] for fetches in later.values()]
    inside = {each.id for each in table.walk()}
    wanted = (spread(each, PAGES_A_NODE - trial.taken[node]) for node, each in linked.items() if node in inside)
    return [fetch for fetches in wanted for fetch in fetches]


def _is_read_with(node: NodePlan, table: NodePlan) -> bool:
    """Whether the node holds the table, or is a part of one of its rows and no further list."""
    between = [each for each in node.ancestors() if table in each.ancestors()]
    return table not in node.ancestors() or (
        table.node.repetitive and not any(each.node.repetitive for each in between)
    )


def _is_harmless(fetch: Fetch) -> bool:
    """Whether the request only reads. The user did not ask for it, so it must not send a form or fill a cart."""
    return (
        bool(fetch.url)
        and fetch.body is None
        and fetch.session is None
        and is_page(fetch.url)
        and not is_action(fetch.url)
    )
