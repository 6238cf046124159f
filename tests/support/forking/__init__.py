"""Spares each command the import of Scrapy and the other libraries, which takes longer than a small crawl.

`server.py` imports them once, and forks for each command. `client.py` is what a test starts: it hands its streams,
folder and environment to the fork, and ends as the fork ends.
"""

import atexit
import signal
import socket
import subprocess
import sys
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

_HERE = Path(__file__).parent
# Forks share their server's hash seed. Two servers take turns, so that an output which depends on the order of a set
# still differs from one run to the next.
_SERVERS = 2
_launches = count()


class Client(subprocess.Popen):
    """A process started by `launcher`. When it has been killed and waited for, so has its fork."""

    def send_signal(self, number):
        super().send_signal(signal.SIGUSR1 if number == signal.SIGKILL else number)


def launcher(script):
    """The start of a command line that runs a Python script in a fork."""
    address = _server_address(next(_launches) % _SERVERS)
    return [sys.executable, "-I", "-S", str(_HERE / "client.py"), address, str(script)]


@cache
def _server_address(number):
    folder = TemporaryDirectory(prefix="fork")
    address = f"{folder.name}/{number}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        line = [sys.executable, "-P", _HERE / "server.py", str(listener.fileno())]
        server = subprocess.Popen(line, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)  # The server ends when its standard input closes.
    return address
