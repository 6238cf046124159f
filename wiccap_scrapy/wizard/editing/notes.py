"""The flags that tools put on nodes which need the user's care."""

from dataclasses import replace
from typing import TypeAlias

from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.text.pairing import former_places
from wiccap_scrapy.rule.tree import Place, node_at

Notes: TypeAlias = dict[Place, str]


def carried_over(notes: Notes, before: Rule, after: Rule) -> Notes:
    """Returns the notes at their new places. A note stays until its node changes in more than its name or place."""
    carried = {}
    for place, former in former_places(before, after).items():
        node = node_at(after, place)
        if former in notes and replace(node_at(before, former), name=node.name) == node:
            carried[place] = notes[former]
    return carried
