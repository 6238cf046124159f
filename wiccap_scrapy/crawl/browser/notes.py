"""What the browser noticed on a page, as rows of the nodes that read it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Outcome, Row, RowKind, Slot, Task
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.problems import Code, Problem

NOTES = "wdm_notes"
# Actions of the browser that no rule can name. Each ends with a snapshot.
WATCH, WATCH_CLICK, WATCH_SCROLL = "Watching the page", "Watching a click on", "Watching a scroll past"


@dataclass
class Notes:
    warnings: list[Problem] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    buttons: dict[str, bool] = field(default_factory=dict)  # Whether each LoadMore's button was ever pressed.
    snapshots: list[Snapshot] = field(default_factory=list)


class NoteTaker:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sought: dict[tuple[int, str], str] = {}
        self._pressed: set[tuple[int, str]] = set()

    def rows(self, task: Task, url: str, notes: Notes, outcome: Outcome) -> Iterator[Row]:
        for slot in task.slots:
            for css, was_pressed in notes.buttons.items():
                self._sought.setdefault((slot.node, css), url)
                if was_pressed:
                    self._pressed.add((slot.node, css))
            for warning in notes.warnings:
                yield Row(slot.address, RowKind.WARNING, slot.node, [url, warning.message, warning.code])
            for reason in notes.errors:
                data = [url, reason, Code.BROWSER_ACTION_FAILED]
                yield Row(self._home(slot, outcome), RowKind.ERROR, slot.node, data)

    def closing_rows(self) -> Iterator[Row]:
        """Warns of each button that none of a node's pages had. One page may lack it, as a short list does."""
        for (node, css), url in self._sought.items():
            if (node, css) not in self._pressed:
                message = f"LoadMore {css!r} found no button on any page, so lists may be cut short."
                yield Row(b"", RowKind.WARNING, node, [url, message, Code.NO_LOAD_MORE_BUTTON])

    def _home(self, slot: Slot, outcome: Outcome) -> bytes:
        """The address of the object that the page fills, or else one in the object around it."""
        node = self._plan.nodes[slot.node]
        if node.repeats and not node.stages[slot.stage - 1].is_per_match:
            return slot.address
        opened = (row.address for row in outcome.rows if row.kind == RowKind.OPEN and row.node == slot.node)
        return next((address for address in opened if address.startswith(slot.address)), slot.address)
