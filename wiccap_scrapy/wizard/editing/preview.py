"""What a trial gave, as a table and as a tree."""

from collections.abc import Iterator
from typing import Any

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.rule.tree import Place, id_of
from wiccap_scrapy.wizard.editing.row_notes import RowNotes
from wiccap_scrapy.wizard.editing.samples import further_samples
from wiccap_scrapy.wizard.editing.trial import Trial

_ROWS = 100
_LIST_ENTRIES = 20
_TEXT_LENGTH = 400
_ADDRESS = object()  # The key of an object's address, which no node's name can be.
_NOT_FETCHED = "… not fetched"


def preview(trial: Trial, place: Place) -> dict[str, Any]:
    plan = trial.plan
    assembler = Assembler(plan, annotate=lambda address, _url: {_ADDRESS: address})
    tree = assembler.build(trial.rows)
    table = table_for(trial, place)
    columns = list(_columns(table))
    records = _values(tree[plan.root.name], plan.root, table)
    notes = RowNotes(trial, table, columns)
    details = [notes.of(number, _address(record)) for number, record in enumerate(records, 1)]
    # An odd row is shown even if it comes after those that fit.
    shown = [*details[:_ROWS], *[each for each in details[_ROWS:] if each["odd"]][:_ROWS]]
    unfetched = {slot.address for task in trial.unfetched for slot in task.slots if slot.page_number == 1}
    ids = {node: id_of(each) for each, node in trial.nodes.items()}
    return {
        "title": table.path.partition("/")[2] or table.name,
        "columns": [
            {
                "name": column.path.removeprefix(f"{table.path}/").replace("/", "."),
                "node": ids.get(column),
                **dict(zip(("filled", "total"), trial.counts_of(column), strict=True)),
                "unfetched": sum(position in each["unfetched"] for each in details),
            }
            for position, column in enumerate(columns)
        ],
        "rows": [
            [_cell(_values(records[each["number"] - 1], table, column), column) for column in columns] for each in shown
        ],
        "row_details": shown,
        "total": len(records),
        "tree": cut_short(_shown(tree, unfetched), _LIST_ENTRIES),
        "pages": len(trial.pages),
        "unfetched": len(trial.unfetched),
        "can_sample": bool(further_samples(trial, table)),
        "problems": [str(error) for error in assembler.tally.errors()[:10]],
    }


def cut_short(value: Any, entries: int) -> Any:
    """A tree for the front end, with only the start of each long list and text."""
    if isinstance(value, dict):
        return {name: cut_short(inner, entries) for name, inner in value.items()}
    if isinstance(value, list):
        shown = [cut_short(inner, entries) for inner in value[:entries]]
        return [*shown, f"… {len(value) - entries:,} more"] if len(value) > entries else shown
    return clipped(value, _TEXT_LENGTH) if isinstance(value, str) else value


def table_for(trial: Trial, place: Place) -> NodePlan:
    """The node of which each match is a row, while this place is selected."""
    node = trial.nodes.get(place, trial.plan.root)
    holder = node.parent if node.is_item and node.parent else node
    if not holder.is_record and not any(child.is_item for child in holder.children):
        holder = next((below for below in holder.walk() if below.node.repetitive), holder)
    return next((each for each in (holder, *holder.ancestors()) if each.node.repetitive), holder)


def _shown(value: Any, unfetched: set[bytes]) -> Any:
    """The tree without its addresses, and with a word in place of each object whose page is not fetched."""
    if isinstance(value, dict):
        if value.get(_ADDRESS) in unfetched:
            return _NOT_FETCHED
        return {name: _shown(inner, unfetched) for name, inner in value.items() if name is not _ADDRESS}
    return [_shown(inner, unfetched) for inner in value] if isinstance(value, list) else value


def _address(record: Any) -> bytes | None:
    return record.get(_ADDRESS) if isinstance(record, dict) else None


def _columns(node: NodePlan) -> Iterator[NodePlan]:
    for child in node.children:
        if child.is_item or child.is_list or child.node.repetitive:
            yield child
        elif not child.is_recursive:
            yield from _columns(child)


def _values(value: Any, owner: NodePlan, node: NodePlan) -> list[Any]:
    """The values of `node` inside one value of its ancestor `owner`."""
    if node is owner or node.parent is None:
        return [value]
    found: list[Any] = []
    for holder in _values(value, owner, node.parent):
        inner = holder if node.parent.is_list else holder.get(node.name) if isinstance(holder, dict) else None
        if inner is not None:
            found += inner if node.repeats else [inner]
    return found


def _cell(values: list[Any], column: NodePlan) -> str | None:
    if not values:
        return None
    if column.is_item:
        return clipped("; ".join(map(str, values)), _TEXT_LENGTH)
    return counted(len(values[0] if column.is_list else values), "record")
