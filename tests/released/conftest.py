import pytest
from released.shop import Shop

from support.redis_server import PROGRAM, RedisServer


@pytest.fixture
def shop(tmp_path):
    with Shop(tmp_path.resolve()) as shop:
        yield shop


@pytest.fixture
def redis(require, tmp_path_factory):
    require(PROGRAM, "redis-server")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()
