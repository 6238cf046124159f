"""Scrapy builds a DEBUG record for each page and each item, also when no handler will take it."""

import logging
from typing import Any

from scrapy import logformatter


class LogFormatter(logformatter.LogFormatter):
    def crawled(self, *arguments: Any, **named: Any) -> Any:
        return super().crawled(*arguments, **named) if _is_debugging() else None

    def scraped(self, *arguments: Any, **named: Any) -> Any:
        return super().scraped(*arguments, **named) if _is_debugging() else None


def _is_debugging() -> bool:
    return any(handler.level <= logging.DEBUG for handler in logging.root.handlers)
