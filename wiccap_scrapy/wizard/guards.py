"""What every request must show, and what every answer forbids."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16 * 1024 * 1024

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    """An ASGI middleware. The view key opens only what is under /v/, and the token all else."""

    def __init__(self, app: ASGIApp, token: str, view_key: str) -> None:
        self.app = app
        self.token = token
        self.view_key = view_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (self._refusal(HTTPConnection(scope)) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host, port = request.headers.get("host", ""), request.scope["server"][1]
        if (host if ":" in host else f"{host}:80") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            return _refuse(403, f"The wizard answers only at 127.0.0.1:{port}.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refuse(403, "The wizard takes no requests from other sites.")
        if not self._has_key(request):
            return _refuse(403, "The token is missing or out of date. Open the address that `wiccap wizard` printed.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _refuse(413, f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes.")
        return None

    def _has_key(self, request: HTTPConnection) -> bool:
        area, in_path, *_ = f"{request.scope['path'][1:]}/".split("/")
        if area in ("t", "v"):
            given = in_path
        else:
            given = request.headers.get("x-wiccap-token") or request.query_params.get("token", "")
        return compare_digest(given.encode(errors="replace"), (self.view_key if area == "v" else self.token).encode())


def _refuse(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"error": reason}, status)
