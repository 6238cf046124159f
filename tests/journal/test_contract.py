"""What a run may expect of either journal."""

import random

from wiccap_scrapy.engine.work import Fetch, Lineage, Outcome, Rendering, Row, RowKind, Slot, Task, below

VALUES = [None, True, 0.1, 10**30, "", "[é] ~\0\ud83d\n\\", [], {}, {"b": [1, None], "a": {}}]
POSITIONS = [0, 1, 9, 10, 32, 255, 256, 70_000]


def task_at(address):
    return Task(Fetch(f"http://shop.test/{address.hex()}"), (Slot(address, 1, 1),))


def test_tasks_come_back_whole_lowest_first_and_once(new_journal):
    journal = new_journal()
    fetch = Fetch("http://shop.test/é", "a=\xff\0", (("X", "1"),), Rendering("p", (("Click", "a", None),)), "cp1252")
    rich = Task(fetch, (Slot(below(b"", 2), 3, 1, Lineage((1,), ("u",)), 4), Slot(below(b"", 9), 3, 1)), 7)
    low, high = task_at(below(b"", 1)), task_at(below(b"", 256))
    (first,) = journal.take(5)
    journal.settle(first, Outcome(tasks=[high, rich, low]))
    assert journal.take(0) == journal.take(-1) == []
    assert [journal.take(2), journal.take(2), journal.take(2)] == [[low, rich], [high], []]
    assert (journal.pending, journal.frontier()) == (3, low.address)


def test_settling_twice_changes_nothing(new_journal):
    journal = new_journal()
    (first,) = journal.take(1)
    row = Row(b"", RowKind.VALUE, 1, "first")
    assert journal.settle(first, Outcome([row], [], ["seen"]))
    assert not journal.settle(first, Outcome([row._replace(data="second")], [task_at(below(b"", 1))], ["unseen"]))
    assert (journal.pending, journal.frontier(), "seen" in journal, "unseen" in journal) == (0, None, True, False)
    assert list(journal.final_rows(None)) == [row]
    assert list(journal.final_rows(None)) == []


def test_many_rows_at_one_address_keep_their_order(new_journal):
    journal = new_journal()
    rows = [Row(below(b"", 1), RowKind.VALUE, 1, -number) for number in range(9_000)]
    journal.settle(journal.take(1)[0], Outcome(rows))
    assert list(journal.final_rows(None)) == rows


def random_outcome(rng, address):
    places = [below(address, position) for position in rng.sample(POSITIONS, 4)]
    rows = [Row(rng.choice([address, *places]), rng.choice(list(RowKind)), 1, rng.choice(VALUES)) for _ in range(5)]
    children = places[: rng.randint(not address, 4)] if len(address) < 12 else []
    return Outcome(rows[: rng.randint(0, 5)], list(map(task_at, children)), [address.hex()])


def test_any_order_of_settling_gives_each_row_once_in_the_sites_order(new_journal):
    for seed in range(20):
        rng, journal = random.Random(seed), new_journal()
        unsettled, taken, written, given = {b""}, [], [], []
        while taken := taken + journal.take(rng.randint(1, 4)):
            task = taken.pop(rng.randrange(len(taken)))
            outcome = random_outcome(rng, task.address)
            assert task.address.hex() not in journal
            assert journal.settle(task, outcome)
            assert not journal.settle(task, outcome)
            assert task.address.hex() in journal
            unsettled = unsettled - {task.address} | {child.address for child in outcome.tasks}
            frontier = min(unsettled, default=None)
            assert (journal.pending, journal.frontier()) == (len(unsettled), frontier), seed
            written = sorted(written + outcome.rows, key=lambda row: row.address)
            given += journal.final_rows(frontier)
            assert given == [row for row in written if frontier is None or row.address < frontier], seed
        assert not unsettled
