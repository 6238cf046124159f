"""Importing this does not import Scrapy."""


class BadUsage(ValueError):
    """The run can't start as it was asked for."""
