"""What the preview says of a row besides its values: what is odd about it, and which of its pages are not fetched."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.wizard.editing.odd_rows import Oddity, odd_records, odd_values
from wiccap_scrapy.wizard.editing.trial import Trial


class RowNotes:
    """The notes on one table. A row is known by its address, and a column by its position."""

    def __init__(self, trial: Trial, table: NodePlan, columns: Sequence[NodePlan]) -> None:
        self._rows = {address for node, address in trial.opened if node == table.id}
        self._odd: dict[bytes | None, list[dict[str, Any]]] = defaultdict(list)
        self._unfetched: dict[bytes | None, set[int]] = defaultdict(set)
        addresses = {(node, scope): address for (node, address), scope in trial.opened.items()}

        def note(owner: NodePlan, scope: Scope, column: int | None, oddity: Oddity) -> None:
            for row in self._row_of(addresses.get((owner.id, scope))):
                self._odd[row].append({"column": column, "kind": oddity})

        for scope in odd_records(trial, table):
            note(table, scope, None, Oddity.ADVERT)
        for position, column in enumerate(columns):
            if column.is_item and column.parent:
                for scope, oddity in odd_values(trial, column).items():
                    note(column.parent, scope, position, oddity)
        ways = [{each.id for each in (column, *column.ancestors())} for column in columns]
        for slot in (slot for task in trial.unfetched for slot in task.slots if slot.page_number == 1):
            for row in self._row_of(slot.address):
                self._unfetched[row].update(position for position, way in enumerate(ways) if slot.node in way)

    def of(self, number: int, address: bytes | None) -> dict[str, Any]:
        return {
            "number": number,
            "address": address.hex() if address else None,
            "odd": self._odd[address],
            "unfetched": sorted(self._unfetched[address]),
        }

    def _row_of(self, address: bytes | None) -> Iterator[bytes]:
        """Yields the row that an address lies in, if there is one."""
        starts = (address[:end] for end in range(0, len(address) + 1, PART_BYTES)) if address is not None else ()
        return (start for start in starts if start in self._rows)


def scope_of_row(trial: Trial, table: NodePlan, address: str, column: NodePlan | None) -> Scope | None:
    """Returns the scope in which a row's column was read, or else the row's own."""
    owners = (column.parent if column and column.parent else table, table)
    inside = [(node, scope) for (node, at), scope in trial.opened.items() if at.hex().startswith(address)]
    return next((scope for owner in owners for node, scope in inside if node == owner.id), None)
