"""`server.py DESCRIPTOR` imports what commands need, then runs a script in a fork for each client of that socket."""

import atexit
import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

LIBRARIES = [
    "babel.numbers",
    "dateparser",
    "fastapi",
    "itemloaders.processors",
    "jmespath",
    "lxml.etree",
    "price_parser",
    "protego",
    "pydantic.type_adapter",
    "redis",
    "regex",
    "rich.console",
    "rich.live",
    "rich.table",
    "rich.tree",
    "scrapy.cmdline",
    "scrapy.commands.bench",
    "scrapy.commands.check",
    "scrapy.commands.parse",
    "scrapy.commands.shell",
    "scrapy.core.downloader.handlers.http11",
    "scrapy.downloadermiddlewares.cookies",
    "scrapy.downloadermiddlewares.httpcache",
    "scrapy.downloadermiddlewares.redirect",
    "scrapy.downloadermiddlewares.robotstxt",
    "scrapy.extensions.httpcache",
    "scrapy.pqueues",
    "scrapy.spidermiddlewares.referer",
    "scrapy.squeues",
    "sqlite3",
    "turbohtml",
    "typer",
    "uvicorn",
    "xmlschema",
]
PRODUCT = ["wiccap_scrapy.cli.run", "wiccap_scrapy.commands.crawl"]  # With the core, which nearly every command needs.
# Python or a library reads these as it starts, so a fork can't be given other values.
READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "HOME", "TMPDIR", "TLDEXTRACT", "SSL", "XDG_", "COVERAGE")


def serve(listener):
    for name in LIBRARIES + PRODUCT:
        import_module(name)
    gc.freeze()  # A collection would touch, and so copy, all the memory that forks share.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            supervise(connection)
        connection.close()


def supervise(connection):
    """Forks the command, tells the client its id and its exit code, and kills it if the client goes first."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as request:
        arguments, folder, environment = marshal.load(request)
    process_id = os.fork()
    if process_id == 0:
        connection.close()
        enter(streams, folder, environment, arguments)
        run(arguments)
    for stream in streams:
        os.close(stream)
    threading.Thread(target=kill_when_closed, args=(connection, process_id)).start()
    with suppress(ConnectionError):
        connection.sendall(b"%d\n" % process_id)
    _, status = os.waitpid(process_id, 0)
    with suppress(ConnectionError):
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))
    os._exit(0)


def kill_when_closed(connection, process_id):
    with suppress(ConnectionError):
        connection.recv(1)
    with suppress(ProcessLookupError):
        os.kill(process_id, signal.SIGKILL)


def enter(streams, folder, environment, arguments):
    """Takes on the client's streams, folder and environment. Starts a new Python if that environment needs one."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    if start_variables(environment) != start_variables(os.environ):
        os.execve(sys.executable, [sys.executable, *arguments], environment)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdin = sys.__stdin__ = reopened(sys.stdin, "r")
    sys.stdout = sys.__stdout__ = reopened(sys.stdout, "w")
    sys.stderr = sys.__stderr__ = reopened(sys.stderr, "w")
    sys.stderr.reconfigure(line_buffering=True)


def start_variables(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


def reopened(stream, mode):
    return open(stream.fileno(), mode, encoding=stream.encoding, errors=stream.errors, closefd=False)


def run(arguments):
    """Runs the script and exits as Python would, but without the slow teardown of every module."""
    sys.argv, code = arguments, 0
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as leaving:
        code = leaving.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        code = 1
    if not isinstance(code, int):
        print(code, file=sys.stderr)
        code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.__stdout__.flush()
    sys.__stderr__.flush()
    os._exit(code)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
