"""Against a server that misbehaves, each Record is right or carries an error, and the exit code says which."""

import gzip
import random
import socket
import struct
import threading
import time
from collections import Counter
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

RULE = """<Wiccap Name="Shop" Url="{url}/list"><Region Name="All"><Record Name="Thing" Css="li">
  <Item Name="name" Css="a"/><Section Name="more" Follow="a"><Item Name="price" Css="b"/></Section>
</Record></Region></Wiccap>"""
RETRYING = ("-s", "RETRY_ENABLED=True", "-s", "DOWNLOAD_TIMEOUT=2", "-s", "RETRY_TIMES=1")
FAULTS = ("500", "429", "reset", "reset midway", "stall", "short", "short chunks", "short gzip", "no length")
COUNT = 3 * len(FAULTS)


class Handler(StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        self.server.times.setdefault(path, []).append(time.monotonic())
        if not path[1:].isdigit():
            links = "".join(f'<li><a href="/{number}">Thing {number}</a></li>' for number in range(COUNT))
            return self.send(f"<ul>{links}</ul>".encode())
        fault, times = self.server.faults.get(int(path[1:]), (None, 0))
        body = f"<html><body>{random.Random(path).randbytes(400).hex()}<b>{path[1:]}.99</b></body></html>".encode()
        return self.misbehave(fault, body) if len(self.server.times[path]) <= times else self.send(body)

    def send(self, body, head="", status=200, has_length=True):
        head += f"Content-Length: {len(body)}\r\n" * has_length
        self.wfile.write(
            f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nConnection: close\r\n{head}\r\n".encode() + body
        )

    def misbehave(self, fault, body):
        cut = body[: body.index(b"99</b>") + 1]  # It would read as another price.
        if fault.isdigit():
            self.send(b"<b>0.00</b>", "Retry-After: 1\r\n" * (fault == "429"), int(fault))
        elif fault in ("short", "stall", "reset midway"):
            self.send(cut, f"Content-Length: {len(body)}\r\n", has_length=False)
        elif fault == "short chunks":
            self.send(b"%x\r\n%s\r\n" % (len(cut), cut), "Transfer-Encoding: chunked\r\n", has_length=False)
        elif fault == "short gzip":
            self.send(gzip.compress(body, 0)[: len(cut) + 15], "Content-Encoding: gzip\r\n", has_length=False)
        elif fault == "no length":
            self.send(cut, has_length=False)
        if fault == "stall":
            self.server.is_closing.wait(30)
        if fault.startswith("reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()


@pytest.fixture
def server():
    ThreadingTCPServer.request_queue_size = 64
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.times, server.is_closing = {}, threading.Event()
        server.rule = RULE.format(url=f"http://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.is_closing.set()
        server.shutdown()


def spread(times):
    return {
        number: (fault, times)
        for number, fault in zip(random.Random(3).sample(range(COUNT), len(FAULTS)), FAULTS, strict=True)
    }


def test_faults_that_pass_are_retried_and_leave_no_trace(server, crawl):
    server.faults = spread(times=1)
    done = crawl(server.rule, *RETRYING)
    assert done.code == 0, done.log
    assert done.tree["All"] == [{"name": f"Thing {n}", "more": {"price": f"{n}.99"}} for n in range(COUNT)]
    first, second = next(server.times[f"/{number}"] for number, (fault, _) in server.faults.items() if fault == "429")
    assert second - first >= 1  # As Retry-After asked.


@pytest.mark.parametrize(("allowed", "code"), [(0, 1), (len(FAULTS), 0)])
def test_faults_that_last_are_errors_on_their_records(server, crawl, allowed, code):
    server.faults = spread(times=99)
    done = crawl(server.rule, *RETRYING, "-s", f"WDM_MAX_ERRORS={allowed}")
    assert done.code == code, done.log
    for number, thing in enumerate(done.tree["All"]):
        assert thing["more"]["price"] == (None if number in server.faults else f"{number}.99"), server.faults.get(
            number
        )
    assert Counter(int(error["url"].rpartition("/")[2]) for error in done.errors) == Counter(list(server.faults))
    assert len(done.tree["All"]) == COUNT
