import pytest

from support import QUICK, Crawl, start
from support.redis_server import PROGRAM, Forwarder, RedisServer


@pytest.fixture
def start_redis(require, tmp_path):
    require(PROGRAM, "redis-server")
    servers = []

    def begin(*options, password=None):
        own = ("--dbfilename", f"{len(servers)}.rdb")
        servers.append(RedisServer(tmp_path, *own, *options, password=password))
        return servers[-1]

    yield begin
    for server in servers:
        server.kill()


@pytest.fixture
def replicated(start_redis):
    """An address that leads to a primary, and that primary's replica."""
    address, replica = Forwarder(start_redis()), start_redis()
    replica.follow(address.primary)
    yield address, replica
    address.close()


class Worker:
    """`wiccap run` in the background, in a folder of its own."""

    def __init__(self, folder, rule, arguments):
        self.folder = folder
        folder.mkdir()
        (folder / "rule.xml").write_text(rule)
        command = ["wiccap", "run", "rule.xml", *QUICK, "-a", "out=out.json", *arguments]
        with (folder / "log").open("w") as log:
            self.process = start(*command, "-s", f"USER_AGENT={folder.name}", cwd=folder, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def finish(self):
        return Crawl(self.process.wait(90), self.log, self.folder)

    def written(self, code=0):
        assert self.finish().code == code, self.log
        assert "Traceback" not in self.log
        assert "Deprecat" not in self.log
        return (self.folder / "out.json").read_bytes()


@pytest.fixture
def worker(tmp_path):
    """Starts a worker, whose name is its User-Agent. With no `redis`, it crawls alone."""
    workers = []

    def begin(name, rule, redis=None, *arguments):
        shared = ("-s", f"REDIS_URL={redis.url}", "-a", "run=tonight") if redis else ()
        workers.append(Worker(tmp_path / name, rule, (*shared, *arguments)))
        return workers[-1]

    yield begin
    for each in workers:
        each.process.kill()
        each.process.wait()
