"""A real web server on loopback, which notes each request."""

import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **{name.replace("_", "-"): v for name, v in headers.items()}})


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes
    at: float = field(default_factory=time.monotonic, compare=False)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


class Site:
    """`pages` maps a target or a path to text, bytes, a Reply, or a function of the request. "*" takes the rest."""

    def __init__(self, pages, host="127.0.0.1"):
        self.pages = pages
        self.seen = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                reply = site.reply_to(Seen(self.command, self.path, self.headers, body))
                content = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.send_response(reply.status)
                headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content), **reply.headers}
                for name, value in headers.items():
                    if value is not None:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = answer

            def log_message(self, *args):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, request, client_address):
                if not isinstance(sys.exception(), ConnectionError):
                    super().handle_error(request, client_address)

        self.server = Server((host, 0), Handler)
        self.url = f"http://{host}:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def reply_to(self, request):
        self.seen.append(request)
        keys = (request.target, request.path) + (("*",) if request.path != "/robots.txt" else ())
        found = next((self.pages[key] for key in keys if key in self.pages), None)
        found = found(request) if callable(found) else found
        return Reply("Not found", 404) if found is None else found if isinstance(found, Reply) else Reply(found)

    @property
    def targets(self):
        return [request.target for request in self.seen if request.path != "/robots.txt"]

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def folder_pages(folder):
    """Pages for a Site that serves a folder."""

    def read(request):
        path = Path(folder, request.path.lstrip("/"))
        path = path / "index.html" if path.is_dir() else path
        kind = {".js": "text/javascript", ".css": "text/css", ".json": "application/json"}.get(path.suffix, "text/html")
        return Reply(path.read_bytes(), headers={"Content-Type": kind}) if path.is_file() else None

    return {"*": read}
