"""Mistakes in settings that Scrapy would answer with a traceback that doesn't name the setting."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from scrapy.settings import BaseSettings, default_settings


def setting_mistakes(settings: BaseSettings) -> Iterator[str]:
    for name, value in settings.items():
        default = getattr(default_settings, str(name), None)
        if isinstance(value, str) and isinstance(default, bool | int | float):
            is_switch = isinstance(default, bool) or str(name).endswith("_ENABLED")  # One defaults to 1.
            try:
                (settings.getbool if is_switch else settings.getfloat)(name)
            except ValueError:
                yield f"{name} is {value!r}. Give {'True or False' if is_switch else 'a number'}."
    level = settings["LOG_LEVEL"]
    if isinstance(level, str) and level not in logging.getLevelNamesMapping():
        yield f"The log level is {level!r}. Give DEBUG, INFO, WARNING, ERROR or CRITICAL."
    if file := settings["LOG_FILE"]:
        path = Path(file)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            yield f"LOG_FILE={file} can't be written. Name a file in an existing folder that you can write to."
