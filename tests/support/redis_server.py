"""A real redis-server on loopback, with a port and a folder of its own."""

import shutil
import socket
import subprocess
from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from support import wait_for

PROGRAM = shutil.which("redis-server")


class RedisServer:
    def __init__(self, folder, *options, password=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=Retry(NoBackoff(), 1))
        self.command = [PROGRAM, "--bind", "127.0.0.1", "--port", str(self.port), "--dir", folder, "--save", ""]
        self.command += [*options, *(("--requirepass", password) if password else ())]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        wait_for(self._answers)

    def _answers(self):
        assert self.process.poll() is None, "redis-server did not start."
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.close()
