import itertools

import pytest
from redis import Redis

from support.redis_server import PROGRAM, RedisServer
from wiccap_scrapy.engine.work import Fetch, Slot, Task
from wiccap_scrapy.journal.redis import RedisJournal
from wiccap_scrapy.journal.redis_link import RedisLink
from wiccap_scrapy.journal.sqlite import Journal

FIRST = Task(Fetch("http://shop.test/"), (Slot(b"", 0, 1),))


@pytest.fixture(scope="module")
def redis(require, tmp_path_factory):
    require(PROGRAM, "redis-server")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()


@pytest.fixture
def join(redis):
    redis.client.flushall()
    journals = []

    def open_journal(name="run", lease=60, expiry=600, about=()):
        journals.append(RedisJournal(FIRST, RedisLink(Redis.from_url(redis.url)), name, dict(about), lease, expiry))
        return journals[-1]

    yield open_journal
    for journal in journals:
        journal.close()


@pytest.fixture(params=["sqlite", "redis"])
def new_journal(request):
    journals, names = [], map(str, itertools.count())

    def open_journal():
        journals.append(Journal(FIRST) if request.param == "sqlite" else request.getfixturevalue("join")(next(names)))
        return journals[-1]

    yield open_journal
    for journal in journals:
        journal.close()
