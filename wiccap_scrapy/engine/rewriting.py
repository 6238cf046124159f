"""What an Item does to its text between the locators and the conversion."""

import re
from collections.abc import Callable

from wiccap_scrapy.locators.by_regex import Regex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Node

Rewrite = Callable[[str, Page], str]

_ESCAPE = r"\\(?:g<(\w+)>|(\d\d?)|([\\nt])|.?)"


def rewrites_of(node: Node) -> list[Rewrite]:
    """Returns an Item's rewrites, in order. Raises ValueError for one that is not valid."""
    rewrites = [_replacer(node.replace, node.replace_with or "")] if node.replace else []
    if node.counts_from_fetch:
        from wiccap_scrapy.engine.values import relative_date_rewrite  # Babel is slow to import.

        rewrites.append(relative_date_rewrite(node.locale))
    return rewrites


def _replacer(expression: str, template: str) -> Rewrite:
    regex = Regex(expression, on_markup=False)
    groups = {*map(str, range(regex.compiled.groups + 1)), *regex.compiled.groupindex}
    # The library would find these mistakes only at the first match, in the middle of a run.
    for escape in re.finditer(_ESCAPE, template):
        if not escape[3] and (escape[1] or escape[2]) not in groups:
            raise ValueError(rf"With has {escape[0]}, which is no group of Replace. A plain backslash is \\.")
    if (dollar := re.search(r"\$([1-9])", template)) and dollar[1] in groups:
        raise ValueError(rf"With has {dollar[0]}. Write a group as \{dollar[1]}.")
    return lambda text, _page: regex.replace(text, template).strip()
