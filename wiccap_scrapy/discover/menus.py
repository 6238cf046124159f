"""Tells a menu, whose links lead to pages of several kinds, from a list, and splits it by those kinds."""

from collections import Counter, defaultdict
from urllib.parse import parse_qsl, urlsplit

from wiccap_scrapy.discover.exploring import GLANCE
from wiccap_scrapy.discover.groups import LinkGroup, group_on
from wiccap_scrapy.discover.sample import SiteSample, folder_of, page_key

_SHORT_MENU = 12


def is_mixed(sample: SiteSample, group: LinkGroup) -> bool:
    """Tell whether the links are few and bare, so that they may lead to pages of different kinds."""
    if len(group.entries) == 1 or group.is_menu:
        return True
    if len(group.urls) > _SHORT_MENU or sum(len(r.text.strip()) for r in group.records) > 30 * len(group.records):
        return False
    pages = sample.take(group.urls, GLANCE, sample.start)
    return bool(pages) and all(group_on(sample, [page], group.key).entries for page in pages)


def by_class(sample: SiteSample, menu: LinkGroup) -> list[LinkGroup]:
    """Split a menu by the class of page that each link leads to."""
    count = _SHORT_MENU if len(menu.urls) <= _SHORT_MENU else 4
    sample.take(menu.urls, max(min(count, sample.room // 3), 1), sample.start)
    shapes: dict[object, Counter[int]] = defaultdict(Counter)
    for url in menu.urls:
        if page := sample.page_at(url):
            shapes[_shape(url)][sample.class_of(page)] += 1
    parts = defaultdict(list)
    for entry in menu.entries:
        page, votes = sample.page_at(entry.url), shapes[_shape(entry.url)]
        if votes and not sample.start.url.startswith(_shape(entry.url)[0]):
            parts[votes.most_common(1)[0][0]].append(entry)  # Pages in a folder of their own belong together.
        elif page:
            parts[sample.class_of(page)].append(entry)
        elif page_key(entry.url) not in sample.answers:
            parts[votes.most_common(1)[0][0] if votes else -1].append(entry)
    return [menu.only(entries) for entries in parts.values()]


def _shape(url: str) -> tuple[str, tuple[str, ...]]:
    """Return the address's folder and the names of its parameters."""
    return folder_of(page_key(url)), tuple(name for name, _ in parse_qsl(urlsplit(page_key(url)).query))
