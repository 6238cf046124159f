"""The pages of the manual, and their code blocks."""

import re

from support import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "examples/README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return BLOCK.findall(text_of(page))


def named_file(block):
    """A block whose first line is a comment with a file's name is that file."""
    match = re.match(r"(?:#|<!--) ([\w/]+\.\w+)(?: -->)?\n", block)
    return match and match[1]
