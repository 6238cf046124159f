"""`wiccap wizard`: the Mapping Wizard, as a local web app."""

import socket
import webbrowser
from importlib.util import find_spec
from threading import Thread
from typing import Annotated

import typer

from wiccap_scrapy.cli.common import SettingOptions, new_app, pairs, refuse, say

app = new_app()


@app.command()
def wizard(
    target: Annotated[
        str | None, typer.Argument(metavar="RULE|URL", help="A rule to edit, or a URL or saved page to start at.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the wizard's address.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 0,
    setting: SettingOptions = [],
) -> None:
    """Build a rule by pointing and clicking. Files are read and written only under the working folder."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        refuse("The wizard needs the wizard extra. In the wiccap-scrapy clone, run: pip install '.[wizard]'")
    from wiccap_scrapy.crawl.live.supervised import guarded
    from wiccap_scrapy.rule.tree import EditError
    from wiccap_scrapy.wizard.server import serve

    settings = dict(pairs(setting))
    try:
        guarded(settings, ())
    except ValueError as error:
        refuse(str(error))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        refuse(f"Can't listen on port {port}: {error.strerror}. Choose another, or leave out --port.")
    # asyncio would turn Nagle's delay off only for a socket that it had made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def announce(address: str) -> None:
        print(address, flush=True)
        say("The wizard is running at that address. Ctrl-C stops it.")
        if not no_browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    try:
        serve(listener, target, settings, announce)
    except EditError as error:
        refuse(str(error))
