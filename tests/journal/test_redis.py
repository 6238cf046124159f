"""What only a shared journal has: leases, and a store that can forget."""

import time

import pytest

from support import wait_for
from wiccap_scrapy.engine.work import Fetch, Outcome, Row, RowKind, Slot, Task, below
from wiccap_scrapy.journal.redis_link import JournalLost
from wiccap_scrapy.journal.redis_scripts import KEYS

CHILDREN = [Task(Fetch("http://shop.test/"), (Slot(below(b"", number), 1, 1),)) for number in range(3)]
ROW = Row(b"", RowKind.VALUE, 1, "a")


def begun(journal):
    """Every key is in use."""
    [first] = journal.take(1)
    journal.store_sessions({"cookie": "1"})
    journal.settle(first, Outcome([ROW], CHILDREN, ["mark"]))
    assert journal.take(1) == CHILDREN[:1]
    return journal


def test_a_lapsed_lease_goes_to_another_worker_and_only_one_outcome_counts(join):
    silent, other = join(lease=0.05, about={"by": "silent"}), join(about={"by": "other"})
    (task,) = silent.take(1)
    wait_for(lambda: other.take(1) == [task])
    assert other.settle(task, Outcome([ROW]))
    assert not silent.settle(task, Outcome([ROW._replace(data="b")], CHILDREN), kept=CHILDREN)
    assert list(silent.final_rows(None)) == list(other.final_rows(None)) == [ROW]
    assert (other.about, silent.held) == ({"by": "silent"}, set())


def test_a_workers_own_clock_ends_no_lease(join, monkeypatch):
    assert join().take(1)
    monkeypatch.setattr(time, "time", lambda: 2**33)
    assert join().take(1) == []


def test_kept_tasks_are_nobody_elses_until_their_worker_closes(join):
    leaving, other = join(), join()
    leaving.settle(leaving.take(1)[0], Outcome(tasks=CHILDREN), kept=CHILDREN[:2])
    assert other.take(9) == CHILDREN[2:]
    leaving.close()
    assert other.take(9) == CHILDREN[:2]


def test_every_key_expires(join, redis):
    begun(join(expiry=600))
    assert [0 < redis.client.ttl(key) <= 600 for key in redis.client.scan_iter()] == [True] * len(KEYS)


@pytest.mark.parametrize("key", KEYS)
def test_an_evicted_key_is_noticed(join, redis, key):
    journal = begun(join())
    assert redis.client.delete(journal.prefix + key)
    with pytest.raises(JournalLost, match="no longer holds"):
        list(journal.final_rows(journal.frontier()))


def test_a_run_begun_afresh_after_a_flush_is_not_the_old_one(join, redis):
    old = begun(join())
    redis.client.flushall()
    begun(join())
    with pytest.raises(JournalLost, match="no longer holds"):
        old.take(1)


def test_an_older_snapshot_is_noticed_even_once_others_have_caught_up(join, redis):
    ahead, other = begun(join()), join()
    snapshot = {key: redis.client.dump(key) for key in redis.client.scan_iter()}
    ahead.settle(CHILDREN[0], Outcome())
    for key, value in snapshot.items():
        redis.client.restore(key, 0, value, replace=True)
    for task in CHILDREN:
        assert other.settle(task, Outcome())
    with pytest.raises(JournalLost, match="no longer holds"):
        ahead.take(1)


def test_a_full_redis_stores_nothing_of_an_outcome(join, redis):
    journal = begun(join())
    redis.client.config_set("maxmemory", 1)
    try:
        with pytest.raises(JournalLost, match="maxmemory"):
            journal.settle(CHILDREN[0], Outcome([ROW]))
    finally:
        redis.client.config_set("maxmemory", 0)
    later = join()
    assert (later.pending, list(later.final_rows(later.frontier()))) == (3, [ROW])
