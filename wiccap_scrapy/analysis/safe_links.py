"""Tells which links a tool may open by itself: those to pages of the same site that change nothing."""

import re
from urllib.parse import urlsplit

from turbohtml import Element

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.urls import is_hash_route

_FILE = re.compile(
    r"\.(pdf|zip|t?gz|bz2|xz|tar|rar|7z|exe|dmg|iso|jpe?g|png|gif|svg|webp|ico|mp[34]|avi|mov|webm|css|js|json|xml|rss"
    r"|atom|txt|csv|docx?|xlsx?|pptx?|epub|ics)$|/(feed|rss)/?$",
    re.I,
)
_VERBS = "(log|sign)[-_ ]?(out|off|in|on|up)|unsubscribe|add[-_ ]?to[-_ ]?(cart|basket|wishlist|compare)"
_DEEDS = "delete|remove|cart|basket|checkout|wishlist|register|my-account"
_COMMAND = "(?:action|do|op|cmd|mode)="
# Whole parts of an address only: /posts/how-to-remove-stains is a page like any other.
_ACTION = re.compile(
    rf"(?:[/?&]|\b{_COMMAND})({_VERBS}|{_DEEDS})(\.(php|aspx?|jsp|do))?($|[/?&=])"
    rf"|[?&]{_COMMAND}edit\b",  # A wiki locks the page for whoever opens its editor.
    re.I,
)
_ACTION_TEXT = re.compile(rf"\W*({_VERBS}|delete|remove|edit|reply|(write|add|leave) an? \w+)\W*", re.I)
_SESSION = re.compile(r"(log|sign)[-_]?(out|off)(\.\w+)?/?($|\?)", re.I)


def is_page(url: str) -> bool:
    """Tell whether the address looks like that of a page, rather than a file."""
    return not _FILE.search(re.split(r"[?#]", url)[0])


def is_action(url: str) -> bool:
    """Tell whether opening the address may change something, as logging out or adding to a cart does."""
    return bool(_ACTION.search(url) or _SESSION.search(url))


def view_of(page: Page, url: str) -> str:
    """Return a link's address with no anchor, unless that names another view of a rendered page."""
    return url if _is_route(page, url) else url.partition("#")[0]


def _is_route(page: Page, url: str) -> bool:
    return page.is_rendered and is_hash_route(page.url, url)


def address_to_open(page: Page, anchor: Element, start: Page) -> str | None:
    """Return the address of a link on `page`, if it is safe to open and stays on the site of `start`."""
    href = (anchor.attr("href") or "").strip()
    is_anchor = href.startswith("#") and not _is_route(page, href)
    if not href or is_anchor or anchor.attr("download") is not None or anchor.attr("data-method"):
        return None
    try:
        url = page.absolute(href)
        parts = urlsplit(url)
    except ValueError:
        return None
    if start.site_root:
        is_ours = url.startswith(start.site_root)
    else:
        is_ours = parts.scheme in ("http", "https") and parts.netloc.lower() == urlsplit(start.url).netloc.lower()
    rest = view_of(page, url).removeprefix((start.site_root or "").rstrip("/"))
    acts = is_action(rest) or _ACTION_TEXT.fullmatch(anchor.text[:40])
    return url if is_ours and not acts and is_page(url) else None
