"""Scrapy commands, for the COMMANDS_MODULE setting."""

import gc
import inspect
import sys
from importlib import import_module
from inspect import getmodule
from types import ModuleType


def _module_of(object: object, _filename: str | None = None) -> ModuleType | None:
    """Is `inspect.getmodule`, but finds a frame's module without resolving the path of every loaded one."""
    if inspect.isframe(object):
        return sys.modules.get(object.f_globals.get("__name__", ""))
    return getmodule(object, _filename)


def _import_spider() -> None:
    """Imports what the commands need, without two costs that gain nothing."""
    was_collecting = gc.isenabled()
    gc.disable()  # Imports make next to no garbage.
    inspect.getmodule = _module_of  # Scrapy's TLS modules call `inspect.stack`.
    try:
        import_module("wiccap_scrapy.crawl.spider")
        gc.freeze()
    finally:
        inspect.getmodule = getmodule
        if was_collecting:
            gc.enable()


_import_spider()
