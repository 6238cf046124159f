"""Scrapy commands, for the COMMANDS_MODULE setting."""

import gc
import inspect
from importlib import import_module


def _import_spider() -> None:
    """Imports what the commands need, without two costs that gain nothing."""
    # Scrapy's TLS modules call `inspect.stack`, which would search all modules for each frame of the import system.
    for module in ("importlib._bootstrap", "importlib._bootstrap_external"):
        inspect.modulesbyfile.setdefault(f"<frozen {module}>", module)
    was_collecting = gc.isenabled()
    gc.disable()  # Imports make next to no garbage.
    try:
        import_module("wiccap_scrapy.crawl.spider")
        gc.freeze()
    finally:
        if was_collecting:
            gc.enable()


_import_spider()
