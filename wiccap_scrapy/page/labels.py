"""What marks a text as a label. The Label locator and the tools that write one share these rules."""

import re
from typing import NamedTuple

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.text import collapse, text_of

COLONS = (":", "：")
LABEL_TAGS = frozenset({"th", "dt", "label"})
_COLONS_AND_SPACE = "".join(COLONS) + " "
# An ASCII colon needs a space after it, or it may belong to a time or a URL. The full-width one never does.
_LEADING_LABEL = re.compile(r"((?:\d[\d-]* )?[^\W\d][^:：]{0,48}?) ?(?::(?: |$)|： ?)")


class LabelledText(NamedTuple):
    label: str
    value: str  # The end of the text, which is empty if the label stands alone.


def fold_label(text: str) -> str:
    """Return the form in which labels are compared: without case, extra spaces or a final colon."""
    return collapse(text).rstrip(_COLONS_AND_SPACE).casefold()


def strip_colons(text: str) -> str:
    """Return the text without colons and spaces at either end."""
    return text.strip(_COLONS_AND_SPACE)


def split_at_colon(text: str) -> LabelledText | None:
    """Split a text at its first colon, whatever stands on either side. Return None if it has none."""
    label, colon, _ = text.replace("：", ":").partition(":")
    return LabelledText(label, text[len(label) + 1 :]) if colon else None


def split_label(text: str) -> LabelledText | None:
    """Split "Price: $5" or "Price:" into label and value. Return None unless the text begins like a label.

    The text's white space must be collapsed.
    """
    match = _LEADING_LABEL.match(text)
    return LabelledText(match[1], text[match.end() :]) if match else None


def is_marked_as_label(node: Node) -> bool:
    """Tell whether a node has a label's tag, or a colon at its end or just after it."""
    if isinstance(node, Element) and node.tag in LABEL_TAGS:
        return True
    after = node.next_sibling
    return text_of([node]).endswith(COLONS) or (isinstance(after, Text) and after.data.lstrip().startswith(COLONS))
