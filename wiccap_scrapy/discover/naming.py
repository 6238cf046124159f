"""Names for a list of links and its Records, from the markup or from where the links lead."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element

from wiccap_scrapy.discover.groups import LinkGroup
from wiccap_scrapy.discover.routes import Route
from wiccap_scrapy.infer.words import markup_names, plural, singular, thing_name


def list_names(route: Route, is_top: bool) -> tuple[str, str]:
    """Return the names for the route's Region and for its Record."""
    default = "section" if route.kind == "menu" or (route.onward and is_top) else "entry"
    word = "subsection" if route.kind == "sublist" else next(_names(route), default)
    one = singular(word)
    return word if word != one else plural(one), one


def _names(route: Route) -> Iterator[str]:
    """Yield the names that the list's markup and addresses suggest, the best first."""
    group = route.group
    record = group.entries[-1].record
    parent = [record.parent] if isinstance(record.parent, Element) else []
    inner = record.select(":scope > :only-child:is(article, div)")
    # The list's own address may name its things, as /explore/repos does.
    own = [urlsplit(page.url).path.rstrip("/") + "/" for page in group.pages if not route.onward]
    yield from filter(None, [thing_name([record, *inner, *parent], group.urls)])
    shared = Counter(name for each in group.records for name, _ in set(markup_names(each)))
    yield from (name for name, _ in markup_names(record) if 2 * shared[name] >= len(group.records))
    yield from (name for each in parent for name, _ in markup_names(each))
    yield from _in_addresses(group)
    if len(own) == 1:
        yield from filter(None, [thing_name([], own), *re.findall(r"/([a-z]+s)/$", own[0])])


def _in_addresses(group: LinkGroup) -> Iterator[str]:
    """Yield the folders that all the links go into, and then the name of their first parameter."""
    addresses = [urlsplit(url) for url in group.urls]
    own = urlsplit(group.pages[0].url).path.split("/")[:-1]
    folders = [
        folder
        for folder in reversed(addresses[0].path.split("/")[:-1])
        if folder not in own and all(f"/{folder}/" in each.path for each in addresses)
    ]
    parameters = [name for name, _ in parse_qsl(addresses[0].query)[:1]]
    yield from (name.lower() for name in (*folders, *parameters) if name.isalpha() and len(name) > 2)
