"""Names for a list of links and its Records, from the markup or from where the links lead."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_generated, is_layout, is_state, words_in
from wiccap_scrapy.discover.groups import LinkGroup
from wiccap_scrapy.discover.routes import Route
from wiccap_scrapy.infer.words import plural

_VAGUE = re.compile(
    "(item|list|link|menu|nav|navbar|card|box|content|main|page|column|result|table|view|doc)s?"
    "|entry|entries|html|index|side|sidebar|show|wrapper|site|top|listing|sub|button|btn|toc|tree|tile|pod|default"
)


def list_names(route: Route, is_top: bool) -> tuple[str, str]:
    """Return the names for the route's Region and for its Record."""
    default = "section" if route.kind == "menu" or (route.onward and is_top) else "entry"
    word = (
        "subsection"
        if route.kind == "sublist"
        else _telling_name([*_in_markup(route.group), *_in_addresses(route.group), *_own_name(route.group)]) or default
    )
    one = re.sub(r"ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<![su])s$", "", word)
    return word if word != one else plural(one), one


def _telling_name(names: list[str]) -> str | None:
    """Return the first name that says something, without its vague words."""
    for name in names:
        if words := [word for word in words_in(name) if not _VAGUE.fullmatch(word) and len(word) > 2]:
            return "_".join(words[:2])
    return None


def _in_markup(group: LinkGroup) -> list[str]:
    """Return the classes that the records share, and then their parent's classes and id."""
    wrapped = [inner[0] for each in group.records if len(inner := each.select(":scope > *")) == 1]
    boxes = [*group.records, *(each for each in wrapped if each.tag in ("article", "div"))]
    shared = Counter(name for each in boxes for name in (each.attr("class") or "").split())
    names = [name for name, times in shared.most_common() if times >= 0.4 * len(group.records)]
    if isinstance(parent := group.entries[0].record.parent, Element):
        names += f"{parent.attr('class') or ''} {parent.attr('id') or ''}".split()
    return [name for name in names if not (is_generated(name) or is_layout(name) or is_state(name))]


def _own_name(group: LinkGroup) -> list[str]:
    """Return the last part of the list's own address if it is a plural, as in /explore/repos."""
    return re.findall(r"/([a-z]+s)/?$", urlsplit(group.pages[0].url).path) if len(group.pages) == 1 else []


def _in_addresses(group: LinkGroup) -> Iterator[str]:
    """Yield the folders that all the links go into, and then the name of their first parameter."""
    addresses = [urlsplit(url) for url in group.urls]
    own = urlsplit(group.pages[0].url).path.split("/")[:-1]
    for folder in reversed(addresses[0].path.split("/")[:-1]):
        if folder not in own and folder.isalpha() and all(f"/{folder}/" in each.path for each in addresses):
            yield folder
    yield from (name for name, _ in parse_qsl(addresses[0].query)[:1])
