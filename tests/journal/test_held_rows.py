"""A journal with no file holds some rows in memory, and stores the others."""

import random
from itertools import islice

import pytest

from wiccap_scrapy.engine.work import Fetch, Outcome, Row, RowKind, Slot, Task, below
from wiccap_scrapy.journal import sqlite


def task_at(address):
    return Task(Fetch(f"http://shop.test/{address.hex()}"), (Slot(address, 1, 1),))


@pytest.mark.parametrize(("rows", "pages"), [(0, 64), (7, 64), (30, 64), (4000, 3), (4000, 64)])
def test_rows_come_once_and_in_order_though_pages_arrive_while_they_are_read(monkeypatch, rows, pages):
    monkeypatch.setattr(sqlite, "_MAX_HELD_ROWS", rows)
    monkeypatch.setattr(sqlite, "_MAX_HELD_PAGES", pages)
    for seed in range(30):
        rng, journal = random.Random(seed), sqlite.Journal(task_at(b""))
        taken, written, given, reading = [], [], [], iter(())
        while taken := taken + journal.take(3):
            task = taken.pop(rng.randrange(len(taken)))
            places = [below(task.address, position) for position in range(5)]
            new = [Row(rng.choice([task.address, *places]), RowKind.VALUE, 1, rng.random()) for _ in range(6)]
            children = rng.sample(places, rng.randint(1, 3)) if len(task.address) < 12 else []
            journal.settle(task, Outcome(new, [*map(task_at, children)]))
            written += new
            if len(some := list(islice(reading, 5))) < 5:
                reading = journal.final_rows(journal.frontier())
            given += some
        assert [*given, *reading, *journal.final_rows(None)] == sorted(written, key=lambda row: row.address), seed
        journal.close()
