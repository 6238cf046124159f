"""Says of each task behind a link with Session="Own" which session it belongs to."""

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import PART_BYTES, SessionPlace, Slot, Task


def in_sessions(plan: Plan, parent: Task, tasks: list[Task]) -> list[Task]:
    """Returns a page's tasks with their places. In a session, no two links share a request."""
    above = parent.fetch.session
    outer, came_from = (above.sessions, above.address) if above else ((), None)
    placed = []
    for task in tasks:
        outside = []
        for slot in task.slots:
            if sessions := _sessions_of(plan, slot, outer):
                place = SessionPlace(sessions, slot.address.hex(), came_from, opens=sessions != outer)
                placed.append(Task(task.fetch._replace(session=place), (slot,), task.depth))
            else:
                outside.append(slot)
        if outside:
            placed.append(task._replace(slots=tuple(outside)))
    return placed


def _sessions_of(plan: Plan, slot: Slot, outer: tuple[str, ...]) -> tuple[str, ...]:
    node = plan.nodes[slot.node]
    if slot.page_number > 1:  # The further pages of a list are all in one session.
        link, name = node.next_link, slot.address[:-PART_BYTES].hex()
    else:
        link, name = node.stages[slot.stage - 1].link, slot.address.hex()
    return (*outer, name) if link and link.link.own_session and name not in outer else outer
