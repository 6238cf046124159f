"""A real Redis that is not ready, in each of its ways."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from redis import Redis, RedisError

from support import wait_for
from support.redis_server import PROGRAM, RedisServer
from wiccap_scrapy.engine.work import Fetch, Slot, Task
from wiccap_scrapy.journal.redis import RedisJournal
from wiccap_scrapy.journal.redis_link import JournalLost, RedisLink

COUNT = "return redis.call('INCR', KEYS[1])"


@pytest.fixture
def server(require, tmp_path):
    require(PROGRAM, "redis-server")
    server = RedisServer(tmp_path, "--busy-reply-threshold", "10", "--enable-debug-command", "local")
    yield server
    server.kill()


def refuses(client):
    with suppress(RedisError):
        client.exists("anything")
        return False
    return True


@contextmanager
def read_only(client):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        client.replicaof(*silent.getsockname())
        yield
        client.replicaof("NO", "ONE")


@contextmanager
def primary_down(client):
    client.config_set("replica-serve-stale-data", "no")
    with read_only(client):
        yield


@contextmanager
def too_few_replicas(client):
    client.config_set("min-replicas-to-write", 1)
    yield
    client.config_set("min-replicas-to-write", 0)


@contextmanager
def busy(client):
    with ThreadPoolExecutor() as pool:
        pool.submit(client.eval, "while true do end", 0)
        wait_for(lambda: refuses(client))
        try:
            yield
        finally:
            client.script_kill()


@contextmanager
def loading(client):
    client.config_set("key-load-delay", 10_000, "loading-process-events-interval-bytes", 1024, "rdbcompression", "no")
    client.execute_command("DEBUG", "POPULATE", 3000, "filler", 1024)
    with ThreadPoolExecutor() as pool:
        pool.submit(client.execute_command, "DEBUG", "RELOAD")
        wait_for(lambda: refuses(client))
        yield
        client.config_set("key-load-delay", 0)


@pytest.mark.parametrize("trouble", [read_only, primary_down, too_few_replicas, busy, loading])
def test_it_is_waited_out_even_at_the_start_and_the_script_runs_once(server, trouble):
    link = RedisLink(Redis.from_url(server.url), patience=20)
    with ThreadPoolExecutor() as pool:
        with trouble(server.client):
            reply = pool.submit(link.run, COUNT, ["count"], [])
            wait_for(lambda: link.outages or reply.done())
        assert (reply.result(), link.outages) == (1, 1)


def test_a_replica_that_stays_one_is_named_as_the_cause(server):
    link = RedisLink(Redis.from_url(server.url), patience=0.1)
    with read_only(server.client), pytest.raises(JournalLost, match=r"read only replica.*leads to the primary"):
        link.run(COUNT, ["count"], [])


def test_a_replica_that_has_no_data_yet_is_not_taken_for_a_lost_run(server):
    link = RedisLink(Redis.from_url(server.url), patience=0.1)
    journal = RedisJournal(Task(Fetch("http://shop.test/"), (Slot(b"", 0, 1),)), link, "run", {}, 60, 600)
    server.client.flushall()
    with read_only(server.client), pytest.raises(JournalLost, match="still not ready"):
        journal.take(1)
