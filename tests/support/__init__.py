"""The helpers that most tests use, under one import. The others are imported from their modules."""

from support.commands import BIN, QUICK, REPOSITORY, Crawl, command, errors_in, start, warm
from support.extracting import extraction, tree_of, value_of
from support.waiting import wait_for
from support.web_server import Reply, Seen, Site, folder_pages, redirect

__all__ = [
    "BIN",
    "QUICK",
    "REPOSITORY",
    "Crawl",
    "Reply",
    "Seen",
    "Site",
    "command",
    "errors_in",
    "extraction",
    "folder_pages",
    "redirect",
    "start",
    "tree_of",
    "value_of",
    "wait_for",
    "warm",
]
