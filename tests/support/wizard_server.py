"""The real `wiccap wizard`, and calls to its API."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support import QUICK, start


@dataclass
class Answer:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class Wizard:
    """`address` is for a browser. `get` and `post` take a route below /api/, expect success and give the JSON."""

    def __init__(self, folder, *arguments, env=None, cold=False):
        self.folder = folder
        self.process = start(
            "wiccap",
            "wizard",
            *arguments,
            "--no-browser",
            *QUICK,
            cold=cold,
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address, "The wizard did not start."
        self.origin, _, self.token = self.address.partition("/?token=")

    def request(self, method, target, body=None, headers=None):
        """Sends no token of its own accord."""
        connection = HTTPConnection(urlsplit(self.origin).netloc, timeout=60)
        try:
            content = None if body is None else json.dumps(body)
            connection.request(method, target, content, {"Content-Type": "application/json", **(headers or {})})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def api(self, method, route, body=None):
        return self.request(method, f"/api/{route}", body, {"X-Wiccap-Token": self.token})

    def get(self, route):
        return self._expect(200, self.api("GET", route))

    def post(self, route, **body):
        return self._expect(200, self.api("POST", route, body))

    def refusal(self, route, **body):
        """The message for a POST that must be refused."""
        return self._expect(400, self.api("POST", route, body))["error"]

    def view(self):
        return self.request("GET", self.get("state")["page"]["view"])

    def crawl_until(self, is_reached=lambda crawl: crawl["status"] != "running"):
        deadline = time.monotonic() + 60
        while not is_reached(crawl := self.get("crawl")):
            assert time.monotonic() < deadline, crawl
            time.sleep(0.05)
        return crawl

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def _expect(self, status, answer):
        assert answer.status == status, answer.text
        return answer.json()
