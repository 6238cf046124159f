"""Serves the wizard on a loopback socket until it is told to stop."""

import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from secrets import token_urlsafe

import uvicorn

from wiccap_scrapy.wizard.app import create_app
from wiccap_scrapy.wizard.pages import PageStore
from wiccap_scrapy.wizard.session import Session


class _Server(uvicorn.Server):
    store: PageStore

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.store.close()  # Requests that wait for a slow site get their answer now.
        await super().shutdown(sockets)


def serve(
    listener: socket.socket, target: str | None, settings: Mapping[str, str], on_ready: Callable[[str], None]
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    token, folder = token_urlsafe(32), Path.cwd()
    with suppress(KeyboardInterrupt), closing(PageStore(folder, settings)) as store:
        session = Session(store, folder)
        session.open_target(target)
        store.configure(session.rule)
        app = create_app(session, store, token)
        # An access log would hold the token.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        server = _Server(config)
        server.store = store
        with closing(app.state.crawls):
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
            server.run([listener])
