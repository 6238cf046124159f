"""What `--render` adds to the commands that write a rule."""

from dataclasses import replace
from typing import Annotated

import typer

from wiccap_scrapy.api.drafts import key_notes, on_its_page
from wiccap_scrapy.cli.common import say
from wiccap_scrapy.cli.preview import preview
from wiccap_scrapy.direct.direct import DirectRule
from wiccap_scrapy.direct.parts import taken_apart
from wiccap_scrapy.direct.rows import first_link
from wiccap_scrapy.rule.model import Node, Rule

RenderOption = Annotated[
    bool, typer.Option("--render", help="Look at the pages in a browser, and ask their API directly if that works.")
]


def report(direct: DirectRule) -> None:
    """Previews the rule on the pages of its last replay, and says where its data comes from."""
    _preview(direct, direct.rule.root, direct.rule.name)
    for note in (*direct.notes, *key_notes(direct)):
        say(note)
    for warning in direct.warnings:
        say(f"warning: {warning}")


def _preview(direct: DirectRule, node: Node, path: str) -> None:
    if first_link(node) and (pages := direct.pages.get(path)):
        own = on_its_page(Node("Wiccap", direct.rule.name, children=taken_apart(node)[1]))
        if own.children:
            say(f"\n{path}:")
            preview(Rule(replace(own, children=tuple(map(_alone, own.children)))), pages, {})
    for child in node.children:
        _preview(direct, child, f"{path}/{child.name}")


def _alone(node: Node) -> Node:
    """A Click in Next is valid only below a rendered link, which a preview does not have."""
    return replace(node, next=None) if node.next and node.next.button else node
