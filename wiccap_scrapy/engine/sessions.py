"""Says of each task behind a link with Session="Own" which session it belongs to."""

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import PART_BYTES, SessionPlace, Slot, Task


def in_sessions(plan: Plan, parent: Task, tasks: list[Task]) -> list[Task]:
    """Returns a page's tasks with their places. Links that make the same request share it only within a session."""
    above = parent.fetch.session
    outer = above.sessions if above else ()
    placed = []
    for task in tasks:
        slots: dict[tuple[str, ...], list[Slot]] = {}
        for slot in task.slots:
            slots.setdefault(_sessions_of(plan, slot, outer), []).append(slot)
        for sessions, own in slots.items():
            place = SessionPlace(sessions, own[0].address.hex(), above and above.address, sessions != outer)
            placed.append(Task(task.fetch._replace(session=place if sessions else None), tuple(own), task.depth))
    return placed


def _sessions_of(plan: Plan, slot: Slot, outer: tuple[str, ...]) -> tuple[str, ...]:
    node = plan.nodes[slot.node]
    if slot.page_number > 1:  # The further pages of a list are all in one session.
        link, name = node.next_link, slot.address[:-PART_BYTES].hex()
    else:
        link, name = node.stages[slot.stage - 1].link, slot.address.hex()
    return (*outer, name) if link and link.link.own_session and name not in outer else outer
