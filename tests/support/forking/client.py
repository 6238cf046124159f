"""`client.py ADDRESS SCRIPT ARGUMENT...` has the server at ADDRESS run the script, and stands in for that process."""

import marshal
import os
import signal
import socket
import sys


def main():
    address, *arguments = sys.argv[1:]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(marshal.dumps((arguments, os.getcwd(), dict(os.environ))))  # noqa: PTH109
    answers = connection.makefile()
    process_id = int(answers.readline())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: os.kill(process_id, number))
    signal.signal(signal.SIGUSR1, lambda *_: os.kill(process_id, signal.SIGKILL))  # SIGKILL itself can't be caught.
    code = int(answers.readline())
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


if __name__ == "__main__":
    main()
