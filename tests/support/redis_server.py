"""A real redis-server on loopback, with a port and a folder of its own."""

import shutil
import socket
import subprocess
import threading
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

    def follow(self, primary):
        """Becomes a replica, and returns when it has the primary's data."""
        primary.client.config_set("repl-diskless-sync-delay", 0)
        self.client.replicaof("127.0.0.1", primary.port)
        wait_for(lambda: self.client.info("replication")["master_link_status"] == "up")

    def promote(self):
        self.client.replicaof("NO", "ONE")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.close()


class Forwarder:
    """One address that leads to whichever server is `primary`. Open connections stay where they are, as with DNS."""

    def __init__(self, primary):
        self.primary = primary
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self.listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self.primary.port)) as server:
            threading.Thread(target=_copy, args=(client, server), daemon=True).start()
            _copy(server, client)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
