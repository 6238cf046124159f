"""A real PostgreSQL on loopback, with a port, a password and a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg

from support import wait_for

PROGRAM = shutil.which("postgres") or max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
PASSWORD = "hunter2-of-the-tests"


class PostgresServer:
    def __init__(self):
        self._numbers = count()
        self.folder = folder = Path(tempfile.mkdtemp(prefix="wiccap-postgres-"))  # Only we may enter pytest's folders.
        (folder / "password").write_text(PASSWORD)
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            options["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        initdb = [Path(PROGRAM).resolve().with_name("initdb"), "-D", "data", "-U", "owner", "--pwfile", "password"]
        subprocess.run(
            [*initdb, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"], check=True, **options
        )
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        line = [PROGRAM, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = subprocess.Popen(line, stderr=subprocess.DEVNULL, **options)
        wait_for(self._answers)

    def url(self, name):
        return f"postgresql://owner:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"shop{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _answers(self):
        assert self.process.poll() is None, "PostgreSQL did not start."
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True
        return False

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        shutil.rmtree(self.folder)
