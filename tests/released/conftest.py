import pytest
from released.shop import RELEASES, Shop

from support.redis_server import PROGRAM, RedisServer


@pytest.fixture(params=[*(pytest.param(each, marks=pytest.mark.slow) for each in RELEASES[:-1]), RELEASES[-1]])
def release(request):
    return request.param


@pytest.fixture
def shop(tmp_path, release):
    with Shop(tmp_path.resolve(), release) as shop:
        yield shop


@pytest.fixture
def redis(require, tmp_path_factory):
    require(PROGRAM, "redis-server")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()
